"""``iota``."""

from amaranth import Cat, Const, Module, Mux, Signal
from amaranth.utils import exact_log2

from veclane.isa.ops import Opcode
from veclane.isa.record import WORD_BITS

from ..arith.integer_adder import IntegerAdder, element_starts
from ..lib.logic import cut
from .plan import Datapath, register


class Iota(Datapath):
    """Gives a word for each step, with no latency, and then adds a stride to each of its elements.

    The first word takes a cycle for each bit of an element's place in it. The elements all begin
    as ``start``. In each cycle, those whose place has that bit add the stride, and the stride
    doubles. It begins as ``step``, and so ends as that of a whole word.
    """

    CLEARS_DATA = True

    def elaborate(self, platform: object) -> Module:
        m = Module()
        width, size = self._config.width, self.issue.plan.size
        word, stride = register(8 * width, "word"), register(WORD_BITS, "stride")
        # One-hot: the bit of a byte's offset that this cycle of the set-up is for.
        offset_bit = Signal(exact_log2(width))

        sums = []
        for n, part in enumerate(cut(word, WORD_BITS)):
            m.submodules[f"adder{n}"] = adder = IntegerAdder()
            m.d.comb += [adder.a.eq(part), adder.b.eq(stride), adder.size.eq(size)]
            sums += cut(adder.o, 8)
        for offset, (byte, total) in enumerate(zip(cut(word, 8), sums, strict=True)):
            with m.If(self.i.valid | (offset_bit & offset).any()):
                m.d.sync += byte.eq(total)

        with m.If(offset_bit.any()):
            lowest_bits = Cat(Cat(start, Const(0, 7)) for start in element_starts(m, size))
            m.d.sync += [stride.eq((stride << 1) & ~lowest_bits), offset_bit.eq(offset_bit << 1)]

        upcoming = self.issue.upcoming
        with m.If(self.issue.start & (upcoming.job.opcode == Opcode.IOTA)):
            m.d.sync += [
                word.eq(upcoming.job.scalar0.replicate(width // 8)),
                stride.eq(upcoming.job.scalar1),
                offset_bit.eq(Mux(upcoming.empty, 0, 1 << upcoming.size)),
            ]
        with m.If(self.issue.start & (upcoming.job.opcode != Opcode.IOTA)):
            m.d.sync += word.eq(0)

        m.d.comb += [
            self.i.ready.eq(self.o.ready & ~offset_bit.any()),
            self.o.valid.eq(self.i.valid),
            self.o.p.data.eq(word),
            self.o.p.last.eq(self.i.p.last),
        ]
        return m
