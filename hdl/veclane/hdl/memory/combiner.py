"""The writer's line data: from elements and beats to beats on the bus."""

from typing import Any

from amaranth import Cat, Const, Module, Mux, Value
from amaranth.utils import exact_log2

from veclane.isa.config import Config, combined_lines

from ..lib.logic import SIZES, choose, merge_bytes, named, one_hot_choose, ones_below, pick, scaled
from ..lib.pipeline import Pipeline
from ..lib.ram import Ram, RamInitializer
from ..lib.streams import Stage, link
from . import layouts
from .bank_scheduler import bank_bytes, skew

#: A byte is stored with its strobe.
_CELL_BITS = 9


class Combiner(Stage):
    """Put each served lane's element in its line, one round a cycle, and send out finished lines.

    Where lanes write the same byte, the highest wins. With no lines to combine in, an access's line
    is finished at once. A beat of a burst passes through.
    """

    def __init__(self, config: Config) -> None:
        self._config, self._lines = config, combined_lines(config)
        super().__init__(layouts.loaded_access(config, self._lines), layouts.write_beat(config))

    def elaborate(self, platform: object) -> Module:
        m = Module()
        config, access = self._config, self.i.p

        beats = link("combined", **self.o.p.shape().members, sends=1)
        with Pipeline(m, self.i, beats, in_step=True) as pipe:
            aimed = pipe.stage(
                "aimed",
                elements=[self._element(access.data, access.size, n) for n in range(config.lanes)],
                covers=[
                    Mux(access.served[n], self._covered(access.offsets[n], access.size), 0)
                    for n in range(config.lanes)
                ],
                beat_strobe=ones_below(access.offset + access.bytes, config.bus_bytes)
                & ~ones_below(access.offset, config.bus_bytes),
            )
            if self._lines:
                last, line, data, strobe = self._combine(m, pipe, aimed)
            else:
                last, line = aimed, aimed.line
                data, strobe = _crossbar(m, aimed.elements, aimed.covers)

            strobe = named(m, "strobe", Mux(last.beat, last.beat_strobe, strobe))
            pipe.stage(
                "chosen",
                line=Mux(last.beat, last.line, line),
                data=merge_bytes(strobe, Mux(last.beat, last.data, data), Const(0, len(data))),
                strobe=strobe,
                sends=last.beat | last.replace | last.end,
            )
            pipe.output()

        m.d.comb += [
            self.o.valid.eq(beats.valid & beats.p.sends),
            self.o.p.eq(beats.p),
            beats.ready.eq(self.o.ready),
        ]
        return m

    def _element(self, word: Value, size: Value, lane: int) -> Value:
        """A lane's element, repeated to fill the widest that the lane meets."""
        sizes = layouts.lane_sizes(self._config, lane)
        options = [word.word_select(lane, 8 << s).replicate(1 << sizes[-1] - s) for s in sizes]
        return choose(size, options)

    def _covered(self, offset: Value, size: Value) -> Value:
        """The bytes of a line that an element covers."""
        ones = choose(size, [(1 << (1 << s)) - 1 for s in SIZES])
        word = (ones << offset[:3])[:8]
        return (word << scaled(offset[3:], 8))[: self._config.bus_bytes]

    def _combine(self, m: Module, pipe: Pipeline, aimed: Any) -> tuple[Any, Value, Value, Value]:
        """Read a replaced line from the banks, and a cycle later write the round's elements.

        Writing a replaced set clears its other strobes. A set that no line of this command has
        used has none, since reset and the end of each command clear them all.
        """
        config, width = self._config, bank_bytes(self._config)
        banks = range(config.bus_bytes // width)
        data, strobe = _crossbar(m, aimed.elements, aimed.covers)

        def row(bank: int) -> Value:
            users = [covers.word_select(bank, width).any() for covers in aimed.covers]
            return Mux(aimed.replace, aimed.set, one_hot_choose(users, aimed.sets))

        routed = pipe.stage("routed", bytes=data, strobe=strobe, rows=[row(n) for n in banks])
        reading = named(m, "reading", pipe.advance & aimed.valid & aimed.replace)

        m.submodules.initializer = initializer = RamInitializer(self._lines)
        old = []
        for n in banks:
            ram = Ram(width=width * _CELL_BITS, depth=self._lines, grain=_CELL_BITS)
            m.submodules[f"bank{n}"] = ram
            strobes = Mux(initializer.busy, 0, routed.strobe.word_select(n, width))
            cells = (
                Cat(routed.bytes.word_select(n * width + k, 8), strobes[k]) for k in range(width)
            )
            writes = Mux(routed.valid, Mux(routed.replace, -1, strobes), 0)
            m.d.comb += [
                ram.wr_en.eq(Mux(initializer.busy, -1, writes)),
                ram.wr_addr.eq(Mux(initializer.busy, initializer.row, routed.rows[n])),
                ram.wr_data.eq(Cat(cells)),
                ram.rd_en.eq(reading),
                ram.rd_addr.eq(aimed.set),
            ]
            old.append(ram.rd_data)

        m.submodules.lines = lines = Ram(width=len(aimed.line), depth=self._lines)
        m.d.comb += [
            lines.wr_en.eq(routed.valid & routed.occupied),
            lines.wr_addr.eq(routed.set),
            lines.wr_data.eq(routed.line),
            lines.rd_en.eq(reading),
            lines.rd_addr.eq(aimed.set),
        ]

        evicted = pipe.stage(
            "evicted",
            banks=Cat(old),
            old_line=lines.rd_data,
            skew=skew(config, routed.set, routed.size),
        )
        line = named(
            m, "unskewed", _unskewed(evicted.banks, evicted.skew[exact_log2(width) :], banks)
        )
        cells = [line.word_select(n, _CELL_BITS) for n in range(config.bus_bytes)]
        return evicted, evicted.old_line, Cat(c[:8] for c in cells), Cat(c[8] for c in cells)


def _crossbar(m: Module, elements: list[Value], covers: list[Value]) -> tuple[Value, Value]:
    """A line's bytes and strobes. Each byte comes from the highest lane that covers it."""

    def winners(lanes: range) -> tuple[list[Value], Value]:
        """Each bit of the winning lane's number, and the strobe, for all bytes at once."""
        if len(lanes) == 1:
            return [], covers[lanes[0]]
        half = len(lanes) // 2
        (low, low_strobe), (high, upper) = winners(lanes[:half]), winners(lanes[half:])
        merged = [(a & ~upper) | (b & upper) for a, b in zip(low, high, strict=True)]
        return [*merged, upper], low_strobe | upper

    def offered(place: int) -> Value:
        """Each lane's byte for this place in a word of the widest element."""
        return Cat(element.word_select(place % (len(element) // 8), 8) for element in elements)

    number, strobe = winners(range(len(elements)))
    number = [named(m, f"winner_bit{n}", bits) for n, bits in enumerate(number)]
    offers = [named(m, f"offers{place}", offered(place)) for place in range(8)]
    line = Cat(pick(offers[n % 8], Cat(bits[n] for bits in number), 8) for n in range(len(strobe)))
    return line, strobe


def _unskewed(line: Value, amount: Value, banks: range) -> Value:
    """Move bank n of ``line`` to place ``n ^ amount``."""
    width = len(line) // len(banks)
    for level, swap in enumerate(amount[: exact_log2(len(banks))]):
        line = Mux(swap, Cat(line.word_select(n ^ 1 << level, width) for n in banks), line)
    return line
