"""Cutting rows into the groups that the lanes work on, and fetching their indices."""

from typing import Any

from amaranth import Cat, Const, Module, Mux, Signal, Value
from amaranth.lib import stream
from amaranth.lib.wiring import Out
from amaranth.utils import exact_log2

from veclane.isa.config import Config, is_large

from .. import buffer
from ..jobs import Indexing
from ..lib.logic import SIZES, choose, named, ones_below
from ..lib.pipeline import Pipeline
from ..lib.streams import Stage, Stream, fires, link, registered
from . import layouts


class RowSplitter(Stage):
    """Cut each row into groups, at one a cycle, and end each command with ``end``.

    A group of single elements is at most the *span*: the number of lanes, or fewer if a bus word
    holds fewer elements or indices. Lane n takes an index that is n past a multiple of the span, so
    no lane has to look far for it. A row may therefore start in any lane. A contiguous row is one
    run of active elements and then one of inactive ones.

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
        """Give each row its span, and count its positions from lane 0 of its first group."""
        config, row = self._config, self.i.p
        lane_bits = exact_log2(config.lanes)

        def fits(size: Value) -> Value:
            spans = [min(config.lanes, config.bus_bytes >> s) for s in SIZES]
            return choose(size, [Const(span - 1, lane_bits) for span in spans])

        elements_so_far = Signal(lane_bits)
        with m.If(fires(self.i) & (row.indexing == Indexing.EACH_ELEMENT)):
            m.d.sync += elements_so_far.eq(Mux(row.final, 0, elements_so_far + row.last + 1))
        span_mask = fits(row.size) & fits(Mux(_has_own_indices(row), row.index_size, 0))
        first = named(m, "first", elements_so_far & span_mask)
        plan = {
            "span_mask": span_mask,
            "first": first,
            "last": (first + row.last)[: len(row.last)],
            "last_active": _signed(row.active + named(m, "before", first - 1), len(row.active)),
            "last_inactive": _signed(row.last - row.active, len(row.active)),
        }
        fields = {name: row[name] for name, _ in row.shape()} | plan
        planning = link("planning", **{name: value.shape() for name, value in fields.items()})
        m.d.comb += [
            planning.valid.eq(self.i.valid),
            planning.p.eq(Cat(fields.values())),
            self.i.ready.eq(planning.ready),
        ]
        return registered(m, "planned", planning, skid=is_large(config))

    def _cut(self, m: Module, rows: Stream) -> Stream:
        """Offer each row once for each of its groups, with the ``position`` of lane 0."""
        row, members = rows.p, rows.p.shape().members
        cuts = link("cut", **members, position=len(row.last), opens_row=1, closes_row=1, end=1)
        cut = cuts.p

        is_uniform = Cat(row.last_active[-1], row.last_inactive[-1]).any()
        single = named(m, "single", Mux(row.contiguous, is_uniform, _lane_zero(row) == 0))
        following = named(m, "following", ((cut.position | cut.span_mask) + 1)[: len(row.last)])
        finished = Signal(reset_less=True)
        m.d.comb += rows.ready.eq(~cuts.valid | (cuts.ready & finished))
        with m.If(rows.ready):
            m.d.sync += [cuts.valid.eq(rows.valid), cut.position.eq(0)]
            with m.If(rows.valid):
                m.d.sync += [cut[name].eq(row[name]) for name in members]
                m.d.sync += [
                    cut.opens_row.eq(1),
                    cut.closes_row.eq(single),
                    cut.end.eq(0),
                    finished.eq(single & ~row.final),
                ]
        with m.Elif(cuts.ready):
            closes_row = named(m, "closes_row", cut.contiguous | (following == _lane_zero(cut)))
            m.d.sync += [cut.position.eq(following), cut.opens_row.eq(0)]
            with m.If(cut.closes_row):
                m.d.sync += [cut.end.eq(1), finished.eq(1)]
            with m.Else():
                m.d.sync += [cut.closes_row.eq(closes_row), finished.eq(closes_row & ~cut.final)]
        return cuts

    def _count_indices(self, m: Module, cuts: Stream, last_lane: Value) -> Signal:
        """The position in the index tensor of lane 0's index."""
        cut, position = cuts.p, Signal(len(cuts.p.last), name="index_position")
        own = _has_own_indices(cut)
        moves_on = Mux(own, last_lane == cut.span_mask, cut.closes_row & cut.next_index)
        restarts = Mux(own, cut.indexing == Indexing.EACH_COLUMN, cut.first_index)
        with m.If(fires(cuts) & (cut.end | (cut.closes_row & restarts))):
            m.d.sync += position.eq(0)
        with m.Elif(fires(cuts) & moves_on):
            m.d.sync += position.eq((position | Mux(own, cut.span_mask, 0)) + 1)
        return position

    def _describe(self, m: Module, cuts: Stream) -> None:
        """Work out each group's lanes and bytes, and ask for its indices."""
        config, cut = self._config, cuts.p
        word_bits, bits = layouts.offset_bits(config), len(cut.last)
        last_lane = Mux(cut.closes_row, cut.last, -1)[: len(cut.span_mask)] & cut.span_mask
        index_position = self._count_indices(m, cuts, last_lane)
        is_active_run = cut.opens_row & ~cut.last_active[-1]

        groups = link("group", **layouts.group(config).members, word=bits)
        with Pipeline(m, cuts, groups, in_step=True) as pipe:
            placed = pipe.stage(
                "placed",
                first_lane=Mux(cut.opens_row, cut.first, 0)[: len(cut.first)],
                last_lane=last_lane,
                last_active_lane=_signed(cut.last_active - cut.position, len(cut.last_active)),
                is_active_run=is_active_run,
                last_of_run=Mux(
                    cut.contiguous, Mux(is_active_run, cut.last_active, cut.last_inactive), 0
                )[:bits],
                top_column=cut.position + ~cut.first,
                index_position=index_position,
                word_number=(index_position << cut.index_size)[word_bits:bits],
                row_address=cut.address,
                run=cut.contiguous,
            )

            held_word = Signal.like(placed.word_number)
            holds_word = Signal()
            with m.If(pipe.advance & placed.valid):
                m.d.sync += [held_word.eq(placed.word_number), holds_word.eq(~placed.end)]
            needs_index = (placed.indexing != Indexing.NONE) & ~placed.end

            more_lanes = Mux(placed.run, 0, placed.last_lane - placed.first_lane)
            last = placed.last_of_run | more_lanes[: len(placed.last_lane)]
            pipe.stage(
                "sized",
                extent=(Cat(Const(-1, 3), last) << placed.size)[3:][:bits],
                offset=placed.first_lane << placed.size,
                active=Mux(placed.end, 0, self._active_lanes(placed)),
                fetch=needs_index & ~(holds_word & (held_word == placed.word_number)),
                word=placed.index + placed.word_number.shift_left(word_bits),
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
        lanes, lane_bits, top = self._config.lanes, len(group.last_lane), group.last_active_lane
        present = ones_below(group.last_lane + 1, lanes) & ~ones_below(group.first_lane, lanes)
        active = Mux(top[lane_bits:].any(), -1, ones_below(top[:lane_bits] + 1, lanes))
        return Mux(group.run, group.is_active_run, Mux(top[-1], 0, present & active))[:lanes]


def _has_own_indices(row: Any) -> Value:
    return row.indexing.matches(Indexing.EACH_ELEMENT, Indexing.EACH_COLUMN)


def _lane_zero(row: Any) -> Value:
    """The position of lane 0 in the row's last group."""
    return row.last & ~(row.span_mask | Const(0, len(row.last)))


def _signed(value: Value, width: int) -> Value:
    return value[:width].as_signed()
