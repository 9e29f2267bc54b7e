"""Fetching the two sources, a step at a time."""

from typing import Any

from amaranth import Cat, Const, Module, Mux, Signal, Value
from amaranth.lib import stream
from amaranth.lib.wiring import In, Out
from amaranth.utils import exact_log2

from veclane.isa.config import Config
from veclane.isa.types import BLOCK_BYTES, REPEAT_BLOCKS, REPEAT_BYTES

from ..buffer import address_bits
from ..lib.logic import named, ones_below, spread
from ..lib.streams import Stream, fires
from .plan import VectorBlock, by_step, narrow_bytes, register, step_layout

_IN_BLOCK = exact_log2(BLOCK_BYTES)
_IN_REPEAT = exact_log2(REPEAT_BYTES)


class _StepCounter:
    """Counts the steps of a job, if ``wanted`` as it starts. ``offset`` is in bytes."""

    def __init__(self, m: Module, config: Config, issue: Any, wanted: Value, moves: Value) -> None:
        plan, grain = issue.plan, exact_log2(narrow_bytes(config))
        grains = register(len(plan.extent) - grain, "grains")
        self.running = Signal(name="running")
        self.offset = named(m, "offset", grains.shift_left(grain))
        apart = self.offset ^ plan.extent
        self.last = named(m, "last", by_step(config, plan, lambda n: apart[exact_log2(n) :] == 0))
        with m.If(issue.start):
            m.d.sync += [grains.eq(0), self.running.eq(wanted & ~issue.upcoming.empty)]
        with m.Elif(moves):
            m.d.sync += [
                grains.eq(grains + by_step(config, plan, lambda n: n >> grain)),
                self.running.eq(~self.last),
            ]


class SourceAddresses(VectorBlock):
    """The address of each step of source ``name``; none unless it is a tensor.

    Bit b of ``outside`` rises when block b of a repeat lies past the end of the buffer. Such a
    block is fetched all the same, from a wrapped address.
    """

    address: Stream
    outside: Signal

    def __init__(self, config: Config, name: str) -> None:
        self._name = name
        address = stream.Signature(address_bits(config))
        super().__init__(config, address=Out(address), outside=Out(REPEAT_BLOCKS))

    def elaborate(self, platform: object) -> Module:
        m = Module()
        config, plan, upcoming = self._config, self.issue.plan, self.issue.upcoming
        is_tensor = upcoming[f"reads_{self._name}"]
        progress = _StepCounter(m, config, self.issue, is_tensor, fires(self.address))
        offset = progress.offset

        # Block numbers and strides have one more bit, which stays set once past the end.
        bits = address_bits(config) - _IN_BLOCK

        def limited(stride: Value) -> Value:
            return Cat((stride | Const(0, bits))[:bits], stride[bits:].any())

        def add(block: Value, stride: Value) -> Value:
            total = block[:bits] + stride[:bits]
            return Cat(total[:bits], total[bits] | block[bits] | stride[bits])

        block, repeat = register(bits + 1, "block"), register(bits + 1, "repeat")
        block_stride = register(bits + 1, "block_stride")
        repeat_stride = register(bits + 1, "repeat_stride")
        blocks = max(1, config.width // BLOCK_BYTES)
        through = named(m, "through", offset | by_step(config, plan, lambda n: n - 1))

        m.d.comb += [
            self.address.valid.eq(progress.running),
            self.address.p.eq(Cat(offset[:_IN_BLOCK], block)),
        ]
        with m.If(fires(self.address) & through[:_IN_BLOCK].all()):
            with m.If(plan.repeats & through[:_IN_REPEAT].all()):
                next_repeat = add(repeat, repeat_stride)
                m.d.sync += [block.eq(next_repeat), repeat.eq(next_repeat)]
            with m.Else():
                m.d.sync += block.eq(add(block, block_stride))

        with m.If(progress.running & plan.repeats):
            past = Cat(block >= (1 << bits) - n for n in range(blocks))
            past = by_step(config, plan, lambda n: past[: max(1, n // BLOCK_BYTES)])
            m.d.sync += self.outside.eq(self.outside | (past << offset[_IN_BLOCK:_IN_REPEAT]))

        with m.If(self.issue.start):
            first = upcoming.job[self._name][_IN_BLOCK:]
            strided = upcoming.repeats & upcoming.narrow
            dense = by_step(config, upcoming, lambda n: max(1, n // BLOCK_BYTES))
            m.d.sync += [
                block.eq(first),
                repeat.eq(first),
                block_stride.eq(Mux(strided, limited(upcoming.job.block_stride), dense)),
                repeat_stride.eq(limited(upcoming.job.repeat_stride)),
                self.outside.eq(0),
            ]
        return m


class Operands(VectorBlock):
    """Joins the words of the sources, or their scalars, and the mask bits into steps.

    It adds no latency. ``offset`` and ``enabled`` are those of the `MaskRegister`.
    """

    src0: Stream
    src1: Stream
    chosen: Stream
    o: Stream
    offset: Signal
    enabled: Signal
    busy: Signal

    def __init__(self, config: Config) -> None:
        word = In(stream.Signature(8 * config.width))
        super().__init__(
            config,
            src0=word,
            src1=word,
            chosen=In(stream.Signature(config.width)),
            o=Out(stream.Signature(step_layout(config))),
            offset=Out(range(REPEAT_BYTES)),
            enabled=In(config.width),
            busy=Out(1),
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        config, plan, upcoming = self._config, self.issue.plan, self.issue.upcoming
        job, width = plan.job, config.width
        progress = _StepCounter(m, config, self.issue, Const(1), fires(self.o))

        tail = register(width, "tail")
        with m.If(self.issue.start):
            top = by_step(config, upcoming, lambda n: upcoming.extent[: exact_log2(n)])
            m.d.sync += tail.eq(Cat(1, ones_below(top, width)))

        in_tensor = Mux(progress.last, tail, by_step(config, plan, lambda n: 2**n - 1))
        in_tensor = named(m, "in_tensor", in_tensor)

        def source(reads: Value, word: Value, scalar: Value) -> Value:
            value = Mux(reads, word, scalar.replicate(width // 8))
            # In simulation, an unknown byte would spread through a word-wide adder.
            return value & spread(in_tensor, 8) if config.arithmetic else value

        needs = [
            (self.src0, plan.reads_src0),
            (self.src1, plan.reads_src1),
            (self.chosen, plan.uses_aux),
        ]
        m.d.comb += [
            self.o.valid.eq(self.busy & Cat(port.valid | ~needed for port, needed in needs).all()),
            *(port.ready.eq(fires(self.o) & needed) for port, needed in needs),
            self.o.p.src0.eq(source(plan.reads_src0, self.src0.p, job.scalar0)),
            self.o.p.src1.eq(source(plan.reads_src1, self.src1.p, job.scalar1)),
            self.o.p.chosen.eq(self.chosen.p),
            self.o.p.in_tensor.eq(in_tensor),
            self.o.p.inside.eq(in_tensor & self.enabled),
            self.o.p.last.eq(progress.last),
            self.offset.eq(progress.offset),
            self.busy.eq(progress.running),
        ]
        return m
