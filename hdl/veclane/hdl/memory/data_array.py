"""The reader's cache data: from accesses and beats to whole requests."""

from typing import Any

from amaranth import Cat, Module, Mux, Signal, Value
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from veclane.isa.config import Config, is_large

from ..axi import read_beat_layout
from ..jobs import tile_layout
from ..lib.logic import SIZES, choose, cut, element_at, named, pick
from ..lib.pipeline import Pipeline
from ..lib.ram import Ram
from ..lib.streams import Stage, Stream, fires, link, registered
from . import layouts


class DataArray(Stage):
    """Carry out the reader's accesses, one a cycle, as their beats arrive.

    Each lane has its own copy of the cache, so all lanes read at once. A lane that no access serves
    yields the ``scalar`` of ``tiles``, which has one transfer for each command. ``failing`` is
    high for a cycle after a beat with an error.
    """

    beats: Stream
    tiles: Stream
    failing: Signal

    def __init__(self, config: Config) -> None:
        self._config = config
        super().__init__(
            data.StructLayout(layouts.data_access(config, config.cache_lines)),
            layouts.chunk(config),
            beats=In(stream.Signature(read_beat_layout(config))),
            tiles=In(stream.Signature(tile_layout(config))),
            failing=Out(1),
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        config, access = self._config, self.i.p

        joined = link("joined", **access.shape().members)
        needs_beat = Cat(access.beat, access.replace).any()
        supplied = self.tiles.valid & (self.beats.valid | ~needs_beat)
        m.d.comb += [
            joined.valid.eq(self.i.valid & supplied),
            joined.p.eq(access),
            self.i.ready.eq(joined.ready & supplied),
            self.beats.ready.eq(fires(joined) & needs_beat),
            self.tiles.ready.eq(self.i.valid & joined.ready & access.end),
        ]
        bus_error = Signal()
        m.d.sync += self.failing.eq(self.beats.ready & self.beats.p.error)
        with m.If(self.tiles.ready):
            m.d.sync += bus_error.eq(0)
        with m.Elif(self.beats.ready & self.beats.p.error):
            m.d.sync += bus_error.eq(1)

        accesses = link("assembled", **self.o.p.shape().members, final=1)
        with Pipeline(m, joined, accesses) as pipe:
            filling = pipe.stage(
                "filling",
                line=self.beats.p.data,
                bus_error=bus_error,
                other=self.tiles.p.scalar,
                tile_address=self.tiles.p.address,
            )
            if config.cache_lines:
                present, lines = self._cache(m, pipe, filling)
            else:
                present, lines = filling, [filling.line] * config.lanes
            elements = self._collect(m, pipe, present, lines)
            collected = pipe.stage("collected")
            word = choose(collected.size, [self._side_by_side(elements, s) for s in SIZES])
            collected.data = Mux(collected.beat, collected.line, word)
            pipe.output()

        chunks = link("chunk", **self.o.p.shape().members)
        m.d.comb += [
            chunks.valid.eq(accesses.valid & accesses.p.final),
            chunks.p.eq(accesses.p),
            accesses.ready.eq(chunks.ready),
        ]
        whole = registered(m, "whole", chunks, skid=is_large(config))
        wiring.connect(m, whole, wiring.flipped(self.o))
        return m

    def _cache(self, m: Module, pipe: Pipeline, filling: Any) -> tuple[Any, list[Value]]:
        """Write an access's new line, and a cycle later read each lane's.

        The RAMs hold a line's 4-byte words interleaved. So the bytes that a lane chooses between
        lie together, which saves long wires where a RAM is built of several blocks.
        """
        reading = pipe.stage("reading")
        interleaved = named(m, "interleaved", _transposed(filling.line, 4))
        lines = []
        for n in range(self._config.lanes):
            ram = Ram(width=len(filling.line), depth=self._config.cache_lines)
            m.submodules[f"copy{n}"] = ram
            m.d.comb += [
                # Writing again while the pipeline stands still changes nothing.
                ram.wr_en.eq(filling.valid & filling.replace),
                ram.wr_addr.eq(filling.set),
                ram.wr_data.eq(interleaved),
                ram.rd_en.eq(pipe.advance & reading.valid & reading.served[n]),
                ram.rd_addr.eq(reading.sets[n]),
            ]
            lines.append(named(m, f"line{n}", _transposed(ram.rd_data, len(ram.rd_data) // 32)))
        return pipe.stage("present"), lines

    def _collect(self, m: Module, pipe: Pipeline, present: Any, lines: list[Value]) -> list[Signal]:
        """Narrow each lane's line to its element, which it keeps until the request is whole."""
        widths = [8 << layouts.lane_sizes(self._config, n)[-1] for n in range(len(lines))]
        narrowed = pipe.stage(
            "narrowed",
            words=[
                pick(line, offset[(width // 8).bit_length() - 1 :], width)
                for line, offset, width in zip(lines, present.offsets, widths, strict=True)
            ],
        )
        elements = []
        for n, word in enumerate(narrowed.words):
            element = Signal(len(word), name=f"element{n}", reset_less=True)
            with m.If(pipe.advance & narrowed.valid & (narrowed.served[n] | narrowed.first)):
                found = element_at(word, narrowed.offsets[n])
                m.d.sync += element.eq(Mux(narrowed.served[n], found, narrowed.other))
            elements.append(element)
        return elements

    def _side_by_side(self, elements: list[Signal], size: int) -> Value:
        """The lanes' elements, repeated to fill a bus word."""
        slots = range(self._config.bus_bytes >> size)
        return Cat(elements[slot % len(elements)][: 8 << size] for slot in slots)


def _transposed(line: Value, row_bytes: int) -> Value:
    """The bytes of ``line``, taken as rows of that length, column by column."""
    return Cat(cut(line, 8)[column::row_bytes] for column in range(row_bytes))
