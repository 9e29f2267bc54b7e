"""Fetching the mask of ``select``, or packed bits, as runs of one bit an element."""

from typing import Any

from amaranth import Cat, Const, Module, Mux, Signal, Value
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import Out
from amaranth.utils import exact_log2

from veclane.isa.config import Config

from ..buffer import MOST_READS, address_bits, read_port
from ..lib.logic import choose, named, pick
from ..lib.streams import Fifo, Stream, fires, is_free
from .plan import PACKED_BITS, VectorBlock, narrow_bytes, register

#: A mask element has 1, 2 or 4 bytes.
_MASK_SIZES = range(PACKED_BITS)


def run_layout(config: Config) -> data.StructLayout:
    """The mask bits of ``length`` consecutive elements, which start at bit ``skip`` of ``bits``."""
    index = exact_log2(config.width)
    return data.StructLayout({"bits": config.width, "skip": index, "length": index + 1, "last": 1})


def _span_layout(config: Config) -> data.StructLayout:
    """The part of a word that belongs to a row: where its first and last elements start."""
    first, top = exact_log2(narrow_bytes(config)), exact_log2(config.width)
    return data.StructLayout({"first": first, "top": top, "aux_size": 2, "last": 1})


class MaskAddresses(VectorBlock):
    """The address of each word that holds a part of a row, one a cycle, with its ``span``."""

    address: Stream
    span: data.View
    busy: Signal

    def __init__(self, config: Config) -> None:
        address = stream.Signature(address_bits(config))
        super().__init__(config, address=Out(address), span=Out(_span_layout(config)), busy=Out(1))

    def elaborate(self, platform: object) -> Module:
        m = Module()
        config, plan, upcoming = self._config, self.issue.plan, self.issue.upcoming
        bits, grain = address_bits(config), exact_log2(narrow_bytes(config))

        pitch = register(bits, "pitch")
        row_extent = register(bits, "row_extent")
        next_row = register(bits, "next_row")
        rows = register(len(plan.job.rows), "rows")
        more_rows = Signal()
        word = register(bits - grain, "word")
        first = register(grain, "first")
        # From the end of this word to the row's last element: negative in the row's last word.
        left = register(bits + 1, "left")
        ends_row = named(m, "ends_row", left[-1])
        continues = named(m, "continues", self.address.valid & ~ends_row)
        skipped = Mux(continues, 0, next_row[:grain])
        next_left = Mux(continues, left, row_extent) + Cat(
            skipped, Const(-config.width >> grain, bits + 1 - grain)
        )

        m.d.comb += [
            self.address.p.eq(word.shift_left(grain)),
            self.span.first.eq(first),
            self.span.top.eq(Mux(ends_row, left, -1)),
            self.span.aux_size.eq(plan.aux_size),
            self.span.last.eq(ends_row & ~more_rows),
            self.busy.eq(self.address.valid | more_rows),
        ]
        with m.If(is_free(self.address)):
            with m.If(continues):
                m.d.sync += [
                    word.eq(word + (config.width >> grain)),
                    first.eq(0),
                    left.eq(next_left),
                ]
            with m.Elif(more_rows):
                m.d.sync += [
                    self.address.valid.eq(1),
                    Cat(first, word).eq(next_row),
                    left.eq(next_left),
                    next_row.eq(next_row + pitch),
                    rows.eq(rows + 1),
                    more_rows.eq(~plan.one_row & (rows != plan.job.rows)),
                ]
            with m.Else():
                m.d.sync += self.address.valid.eq(0)

        def in_bytes(elements: Value) -> Value:
            return choose(upcoming.aux_size, [*(elements << s for s in _MASK_SIZES), elements >> 3])

        with m.If(self.issue.start):
            m.d.sync += [
                pitch.eq(in_bytes(upcoming.job.pitch)),
                row_extent.eq(in_bytes(upcoming.row_last)),
                next_row.eq(upcoming.job.aux),
                rows.eq(1),
                more_rows.eq(upcoming.uses_aux & ~upcoming.empty),
            ]
        return m


class MaskReader(VectorBlock):
    """Reads ``aux``, and gives a run each cycle: a word of a mask, or an eighth of one of bits.

    ``busy`` is high until the job's last address is taken. Its words may come after that.
    """

    port: Any
    o: Stream
    busy: Signal

    def __init__(self, config: Config) -> None:
        runs = stream.Signature(run_layout(config))
        super().__init__(
            config, port=Out(read_port(config, config.width)), o=Out(runs), busy=Out(1)
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        config, width = self._config, self._config.width
        word = self.port.word
        m.submodules.addresses = walk = MaskAddresses(config)
        wiring.connect(m, wiring.flipped(self.issue), walk.issue)
        wiring.connect(m, walk.address, wiring.flipped(self.port.address))

        # The port bounds the words in flight, and a span crosses the queue faster than its word
        # crosses the buffer. So the queue is never full, nor empty when a word is offered.
        m.submodules.spans = spans = Fifo(_span_layout(config), depth=MOST_READS)
        m.d.sync += [spans.i.valid.eq(fires(walk.address)), spans.i.p.eq(walk.span)]
        m.d.comb += [spans.o.ready.eq(fires(word)), self.busy.eq(walk.busy)]
        span = spans.o.p
        is_bits = named(m, "is_bits", span.aux_size == PACKED_BITS)

        eighth = Signal(3)
        ends_word = named(m, "ends_word", ~is_bits | (eighth == span.top[-3:]))
        free = named(m, "free", is_free(self.o))
        m.d.comb += word.ready.eq(word.valid & free & ends_word)
        with m.If(free):
            m.d.sync += self.o.valid.eq(word.valid)

        def in_elements(offset: Value) -> Value:
            return choose(span.aux_size, [offset >> s for s in _MASK_SIZES])

        run = register(run_layout(config), "run")
        m.d.comb += self.o.p.eq(run)
        with m.If(free & word.valid):
            m.d.sync += [
                eighth.eq(Mux(ends_word, 0, eighth + 1)),
                run.last.eq(span.last & ends_word),
            ]
            with m.If(is_bits):
                m.d.sync += [
                    run.bits.eq(pick(word.p, eighth, width)),
                    run.skip.eq(0),
                    run.length.eq(width),
                ]
            with m.Else():
                m.d.sync += [
                    run.bits.eq(choose(span.aux_size, _zero_elements(m, word.p))),
                    run.skip.eq(in_elements(span.first)),
                    run.length.eq(in_elements((span.top - span.first)[: len(span.top)]) + 1),
                ]
        return m


def _zero_elements(m: Module, word: Value) -> list[Value]:
    """For each size of mask, which elements of ``word`` are zero."""
    zero = Cat(word.word_select(n, 8) == 0 for n in range(len(word) // 8))
    found = []
    for size in _MASK_SIZES:
        found.append(zero := named(m, f"zero{8 << size}", zero))
        zero = zero[0::2] & zero[1::2]
    return found
