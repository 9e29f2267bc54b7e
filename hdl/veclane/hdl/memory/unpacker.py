"""Reading the writer's tile from the buffer, and giving each request its bytes."""

from amaranth import Cat, Module, Mux, Signal
from amaranth.lib import stream
from amaranth.lib.wiring import In

from veclane.isa.arithmetic import Reduce
from veclane.isa.config import Config

from .. import buffer
from ..jobs import tile_layout
from ..lib.logic import merge_bytes, ones_below, rotate_down
from ..lib.pipeline import Pipeline
from ..lib.streams import Stage, Stream, fires, link
from . import layouts


class TileFetcher(Stage):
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


class Unpacker(Stage):
    """Add to each update the bytes of its request, taken in order from ``words``.

    ``tiles`` has one transfer for each command. Latency is three cycles, at one update a cycle.
    """

    words: Stream
    tiles: Stream

    def __init__(self, config: Config) -> None:
        self._config = config
        super().__init__(
            layouts.update(config),
            layouts.loaded_update(config),
            words=In(stream.Signature(8 * config.bus_bytes)),
            tiles=In(stream.Signature(tile_layout(config))),
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        size = self._config.bus_bytes
        located = self._locate(m)
        update, tile = located.p, self.tiles.p

        joined = link("joined", **update.shape().members)
        takes_word = update.needs_word & ~tile.is_scalar
        supplied = self.tiles.valid & (self.words.valid | ~takes_word)
        m.d.comb += [
            joined.valid.eq(located.valid & supplied),
            joined.p.eq(update),
            located.ready.eq(joined.ready & supplied),
            self.words.ready.eq(fires(joined) & takes_word),
            self.tiles.ready.eq(located.valid & joined.ready & update.end),
        ]

        # A request starts in the word that was taken last, and wraps round into the next one.
        word = Mux(tile.is_scalar, tile.scalar.replicate(size // 8), self.words.p)
        last_word = Signal(8 * size, reset_less=True)
        window = Signal(8 * size, reset_less=True)
        with m.If(fires(joined) & update.needs_word):
            m.d.sync += last_word.eq(word)
        with m.If(fires(joined) & update.first):
            m.d.sync += window.eq(merge_bytes(update.in_next_word, word, last_word))

        reduction = Cat(tile.reduce, Mux(tile.reduce == Reduce.NONE, 0, tile.dtype))
        with Pipeline(m, joined, self.o, in_step=True) as pipe:
            framed = pipe.stage("framed", reduction=layouts.REDUCTION(reduction))
            pipe.stage("rotated", data=rotate_down(window, framed.rotation))
            pipe.output()
        return m

    def _locate(self, m: Module) -> Stream:
        """Find where each request starts in the tile's words."""
        update, size = self.i.p, self._config.bus_bytes
        word_bits = layouts.offset_bits(self._config)
        used = Signal(word_bits)
        with m.If(fires(self.i) & update.final):
            m.d.sync += used.eq(Mux(update.end, 0, used + update.bytes))

        located = link(
            "located", **update.shape().members, needs_word=1, in_next_word=size, rotation=word_bits
        )
        with Pipeline(m, self.i, located) as pipe:
            pipe.stage(
                "placed",
                needs_word=update.first
                & ~update.end
                & ((used == 0) | (used + update.bytes > size)),
                in_next_word=Mux(used == 0, -1, ones_below(used, size)),
                rotation=used - update.offset,
            )
            pipe.output()
        return located
