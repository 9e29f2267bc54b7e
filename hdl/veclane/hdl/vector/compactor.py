"""The network that closes the gaps between the bytes that ``compress`` keeps."""

from typing import Any

from amaranth import Cat, Module, Mux, Signal, Value
from amaranth.lib import data
from amaranth.lib.wiring import In, Out
from amaranth.utils import exact_log2

from ..lib.logic import named, ones_below
from ..lib.pipeline import Pipeline
from ..lib.streams import Stage

#: Levels of adders, or of switches, between two registers.
_LEVELS_A_STAGE = 3


class Compactor(Stage):
    """Moves the n-th byte kept since ``clear`` to byte ``n % width`` of its word.

    It takes a word each cycle. ``earlier`` marks the bytes below the first one placed, and
    ``completes`` says that the word's last byte is placed. ``kept`` counts all bytes kept.

    The network is an inverse butterfly. Level k works on groups of ``2 << k`` bytes, and may swap
    each byte of a group's lower half with its partner in the upper half, so that bit k of a kept
    byte's position becomes that of its destination. Kept bytes have consecutive destinations, so
    partners never want the same half, and one number steers a whole group: its *middle*, the
    destination of the first byte kept in its upper half.
    """

    clear: Signal
    kept: Signal

    def __init__(self, width: int, *, count_bits: int) -> None:
        word = {"data": 8 * width, "last": 1}
        super().__init__(
            data.StructLayout({**word, "keep": width}),
            data.StructLayout({**word, "earlier": width, "completes": 1}),
            clear=In(1),
            kept=Out(count_bits),
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        width = len(self.i.p.keep)
        depth = exact_log2(width)
        batches = [range(depth)[n : n + _LEVELS_A_STAGE] for n in range(0, depth, _LEVELS_A_STAGE)]

        with Pipeline(m, self.i, self.o) as pipe:
            stage = pipe.stage("taken")
            # counts[k][g] is the number of bytes kept in group g of 2**k bytes.
            counts: list[list[Any]] = [list(stage.keep)]
            for n, levels in enumerate(batches):
                for _ in levels:
                    below = counts[-1]
                    counts[-1] = below[0::2]
                    counts.append([a + b for a, b in zip(below[0::2], below[1::2], strict=True)])
                stage = pipe.stage(f"counted{n}", counts=counts)
                counts = list(stage.counts)

            [total] = counts.pop()
            begin = self.kept[:depth]
            with m.If(self.clear):
                m.d.sync += self.kept.eq(0)
            with m.Elif(pipe.advance & stage.valid):
                m.d.sync += self.kept.eq(self.kept + total)

            starts: list[Any] = [begin]
            middles: list[list[Any]] = []
            extras = {"begin": begin, "completes": (begin + total)[depth]}
            for n, levels in enumerate(reversed(batches)):
                for level in reversed(levels):
                    lower = zip(starts, counts.pop(), strict=True)
                    middles.insert(0, [(start + count)[: level + 1] for start, count in lower])
                    halves = zip(starts, middles[0], strict=True)
                    starts = [start[:level] for pair in halves for start in pair if level]
                stage = pipe.stage(
                    f"placed{n}", counts=counts, starts=starts, middles=middles, **extras
                )
                counts, starts, middles = list(stage.counts), stage.starts, list(stage.middles)
                extras = {}

            swaps = [Cat(_swaps(middle) for middle in level) for level in middles]
            stage = pipe.stage("steered", swaps=swaps, earlier=ones_below(stage.begin, width))
            for n, levels in enumerate(batches):
                word = stage.data
                for level in levels:
                    word = named(m, f"level{level}", _switch(word, stage.swaps[level], level))
                stage = pipe.stage(f"switched{n}", data=word)
            m.d.comb += [self.o.p[name].eq(getattr(stage, name)) for name, _ in self.o.p.shape()]
        return m


def _swaps(middle: Value) -> Value:
    """Which pairs of a group swap: those whose upper byte belongs in the lower half."""
    level = len(middle) - 1
    wrapped = ones_below(middle[:level], 1 << level)
    return Mux(middle[level], wrapped, ~wrapped)


def _switch(word: Value, swaps: Value, level: int) -> Value:
    half = 1 << level

    def byte(n: int) -> Value:
        pair = n // (2 * half) * half + n % half
        return Mux(swaps[pair], word.word_select(n ^ half, 8), word.word_select(n, 8))

    return Cat(byte(n) for n in range(len(word) // 8))
