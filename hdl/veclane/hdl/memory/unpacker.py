"""Reading the writer's tile from the buffer, and giving each piece its bytes."""

from amaranth import Module, Mux, Signal
from amaranth.lib import stream
from amaranth.lib.wiring import In

from veclane.isa.config import Config

from .. import buffer
from ..jobs import tile_layout
from ..lib.logic import merge_bytes, ones_below, rotate_down
from ..lib.pipeline import Pipeline
from ..lib.streams import Filter, Stream, fires, link
from . import layouts


class TileFetcher(Filter):
    """Turn each tile into the addresses of its words, one a cycle. A scalar has none."""

    def __init__(self, config: Config) -> None:
        self._config = config
        super().__init__(tile_layout(config), buffer.address_bits(config))

    def elaborate(self, platform: object) -> Module:
        m = Module()
        tile, size = self.i.p, self._config.bus_bytes
        left = Signal.like(tile.extent, reset_less=True)
        m.d.comb += self.i.ready.eq(~self.o.valid)
        with m.If(fires(self.i)):
            m.d.sync += [
                self.o.valid.eq(~tile.is_scalar),
                self.o.p.eq(tile.address),
                left.eq(tile.extent),
            ]
        with m.If(fires(self.o)):
            m.d.sync += [
                self.o.valid.eq(left[layouts.offset_bits(self._config) :].any()),
                self.o.p.eq(self.o.p + size),
                left.eq(left - size),
            ]
        return m


class Unpacker(Filter):
    """Add to each step the bytes of its piece, taken in order from ``words``.

    ``tiles`` has one transfer for each command. Latency is three cycles, at one step a cycle.
    """

    words: Stream
    tiles: Stream

    def __init__(self, config: Config, *, lines: int) -> None:
        self._config = config
        super().__init__(
            layouts.step(config, lines),
            layouts.loaded_step(config, lines),
            words=In(stream.Signature(8 * config.bus_bytes)),
            tiles=In(stream.Signature(tile_layout(config))),
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        size = self._config.bus_bytes
        located = self._locate(m)
        step, tile = located.p, self.tiles.p

        joined = link("joined", **step.shape().members)
        takes_word = step.needs_word & ~tile.is_scalar
        supplied = self.tiles.valid & (self.words.valid | ~takes_word)
        m.d.comb += [
            joined.valid.eq(located.valid & supplied),
            joined.p.eq(step),
            located.ready.eq(joined.ready & supplied),
            self.words.ready.eq(fires(joined) & takes_word),
            self.tiles.ready.eq(located.valid & joined.ready & step.end),
        ]

        # A piece starts in the word that was taken last, and wraps round into the next one.
        word = Mux(tile.is_scalar, tile.scalar.replicate(size // 8), self.words.p)
        last_word = Signal(8 * size, reset_less=True)
        window = Signal(8 * size, reset_less=True)
        with m.If(fires(joined) & step.needs_word):
            m.d.sync += last_word.eq(word)
        with m.If(fires(joined) & step.first):
            m.d.sync += window.eq(merge_bytes(step.in_next_word, word, last_word))

        with Pipeline(m, joined, self.o, in_step=True) as pipe:
            framed = pipe.stage("framed")
            pipe.stage("turned", data=rotate_down(window, framed.turn))
            pipe.output()
        return m

    def _locate(self, m: Module) -> Stream:
        """Find where each piece starts in the tile's words."""
        step, size = self.i.p, self._config.bus_bytes
        word_bits = layouts.offset_bits(self._config)
        used = Signal(word_bits)
        with m.If(fires(self.i) & step.final):
            m.d.sync += used.eq(Mux(step.end, 0, used + step.bytes))

        located = link(
            "located", **step.shape().members, needs_word=1, in_next_word=size, turn=word_bits
        )
        with Pipeline(m, self.i, located) as pipe:
            pipe.stage(
                "placed",
                needs_word=step.first & ~step.end & ((used == 0) | (used + step.bytes > size)),
                in_next_word=Mux(used == 0, -1, ones_below(used, size)),
                turn=used - step.offset,
            )
            pipe.output()
        return located
