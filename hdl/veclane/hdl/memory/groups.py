"""Cutting rows into the groups that the lanes work on, and fetching their indices."""

from typing import Any

from amaranth import Const, Module, Mux, Signal, Value
from amaranth.lib import stream
from amaranth.lib.wiring import Out
from amaranth.utils import exact_log2

from veclane.isa.config import Config

from .. import buffer
from ..jobs import Indexing
from ..lib.logic import SIZES, below, choose, named, ones_below
from ..lib.pipeline import Pipeline
from ..lib.streams import Stage, Stream, fires, link
from . import layouts


class RowSplitter(Stage):
    """Cut each row into groups, at one a cycle, and end each command with ``end``.

    A row of single elements is cut where its position is a multiple of the *span*: the number of
    lanes, or fewer if a bus word holds fewer elements or indices. Lane n takes the position that is
    n past such a multiple, so no lane has to look far for its index. A contiguous row is one run of
    active elements and then one of inactive ones.

    ``fetch`` asks for a word of the index tensor whenever a group needs a new one. Neither
    ``o.ready`` nor ``fetch.ready`` may wait for ``valid``.
    """

    fetch: Stream

    def __init__(self, config: Config) -> None:
        self._config = config
        fetch = Out(stream.Signature(buffer.address_bits(config)))
        super().__init__(layouts.row(config), layouts.group(config), fetch=fetch)

    def elaborate(self, platform: object) -> Module:
        m = Module()
        self._describe(m, self._cut(m, self._plan(m)))
        return m

    def _plan(self, m: Module) -> Stream:
        """Add to each row its span, and whether it is a single group."""
        config, row = self._config, self.i.p
        lane_bits = exact_log2(config.lanes)
        planned = link("planned", **row.shape().members, span_mask=lane_bits, single=1)

        def fits(size: Value) -> Value:
            spans = [min(config.lanes, config.bus_bytes >> s) for s in SIZES]
            return choose(size, [Const(span - 1, lane_bits) for span in spans])

        lanes_have_indices = row.indexing.matches(Indexing.EACH_ELEMENT, Indexing.EACH_COLUMN)
        with Pipeline(m, self.i, planned) as pipe:
            spanned = pipe.stage(
                "spanned",
                span_mask=fits(row.size) & fits(Mux(lanes_have_indices, row.index_size, 0)),
                uniform=(row.active_end == 0) | below(row.last, row.active_end),
            )
            one_span = (spanned.first | spanned.span_mask) == (spanned.last | spanned.span_mask)
            pipe.stage("counted", single=Mux(spanned.contiguous, spanned.uniform, one_span))
            pipe.output()
        return planned

    def _cut(self, m: Module, rows: Stream) -> Stream:
        """Offer each row once for each of its groups, with the group's ``position``."""
        members = rows.p.shape().members
        cuts = link("cut", **members, position=len(rows.p.first), closes_row=1, end=1)
        cut = cuts.p

        following = named(m, "following", (cut.position | cut.span_mask) + 1)
        finished = Signal(reset_less=True)
        m.d.comb += rows.ready.eq(~cuts.valid | (cuts.ready & finished))
        with m.If(rows.ready):
            m.d.sync += cuts.valid.eq(rows.valid)
            with m.If(rows.valid):
                m.d.sync += [cut[name].eq(rows.p[name]) for name in members]
                m.d.sync += [
                    cut.position.eq(rows.p.first),
                    cut.closes_row.eq(rows.p.single),
                    cut.end.eq(0),
                    finished.eq(rows.p.single & ~rows.p.final),
                ]
        with m.Elif(cuts.ready):
            last_span = cut.last & ~_widened(cut.span_mask, cut.last)
            closes_row = named(m, "closes_row", cut.contiguous | (following == last_span))
            with m.If(cut.closes_row):
                m.d.sync += [cut.end.eq(1), finished.eq(1)]
            with m.Else():
                m.d.sync += [
                    cut.position.eq(Mux(cut.contiguous, cut.active_end, following)),
                    cut.closes_row.eq(closes_row),
                    finished.eq(closes_row & ~cut.final),
                ]
        return cuts

    def _describe(self, m: Module, cuts: Stream) -> None:
        """Work out each group's lanes and bytes, and ask for its indices."""
        config, cut = self._config, cuts.p
        lanes, word_bits = config.lanes, layouts.offset_bits(config)
        lane_zero = named(m, "lane_zero", cut.position & ~_widened(cut.span_mask, cut.position))
        index_position = Mux(cut.indexing == Indexing.EACH_ROW, cut.row_index, lane_zero)
        span_end = _widened(cut.span_mask, cut.position) | cut.position
        inner_stop = Mux(cut.contiguous, cut.active_end - 1, span_end)

        groups = link("group", **layouts.group(config).members, word=len(cut.index))
        with Pipeline(m, cuts, groups, in_step=True) as pipe:
            placed = pipe.stage(
                "placed",
                stop=Mux(cut.closes_row, cut.last, inner_stop)[: len(cut.last)],
                first_lane=cut.position[: len(cut.span_mask)] & cut.span_mask,
                active_lanes=cut.active_end - lane_zero,
                top_column=(lane_zero + (lanes - 1) - cut.first).as_unsigned(),
                index_position=index_position,
                word_number=(index_position << cut.index_size)[word_bits : len(cut.index)],
                row_address=cut.address,
                run=cut.contiguous,
            )

            held_word = Signal.like(placed.word_number)
            holds_word = Signal()
            with m.If(pipe.advance & placed.valid):
                m.d.sync += [held_word.eq(placed.word_number), holds_word.eq(~placed.end)]
            needs_index = (placed.indexing != Indexing.NONE) & ~placed.end

            sized = pipe.stage(
                "sized",
                elements=(placed.stop - placed.position + 1)[: len(cut.active_end)],
                active=Mux(placed.end, 0, self._active_lanes(placed)),
                fetch=needs_index & ~(holds_word & (held_word == placed.word_number)),
                word=placed.index + placed.word_number.shift_left(word_bits),
            )
            pipe.stage(
                "scaled",
                bytes=Mux(sized.end, 0, sized.elements << sized.size),
                offset=sized.first_lane << sized.size,
            )
            pipe.output()

        m.d.comb += [
            groups.ready.eq(self.o.ready & self.fetch.ready),
            self.fetch.valid.eq(fires(groups) & groups.p.fetch),
            self.fetch.p.eq(groups.p.word),
            self.o.valid.eq(fires(groups)),
            self.o.p.eq(groups.p),
        ]

    def _active_lanes(self, group: Any) -> Value:
        lanes = self._config.lanes
        last_lane = group.stop[: len(group.span_mask)] & group.span_mask
        present = ones_below(last_lane + 1, lanes) & ~ones_below(group.first_lane, lanes)
        count = group.active_lanes
        active = Mux(count < 0, 0, Mux(count >= lanes, -1, ones_below(count.as_unsigned(), lanes)))
        return Mux(group.run, (group.position == 0) & (count != 0), present & active)[:lanes]


def _widened(mask: Value, like: Value) -> Value:
    return mask | Const(0, len(like))
