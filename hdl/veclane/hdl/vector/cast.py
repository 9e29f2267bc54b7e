"""``cast``."""

from typing import Any

from amaranth import Cat, Const, Module, Mux, Signal, Value
from amaranth.utils import exact_log2

from veclane.isa.record import WORD_BITS
from veclane.isa.types import DType

from ..arith.caster import Caster
from ..lib.logic import SIZES, below, choose, cut, element_at, named
from ..lib.pipeline import Pipeline
from ..lib.streams import Stream, fires, is_free, link
from .plan import Datapath, register

#: A type is at most this many times as wide as another, so words are cut into eighths.
_PARTS = 1 << SIZES[-1]


class Cast(Datapath):
    """Converts a word of the wider type each cycle, with a `Caster` for each 64 bits of it.

    A word of a narrower source is split into parts, and the parts of a narrower result are
    gathered into a word. Latency is six cycles. A *ratio* is log2 of the parts in a word.
    """

    def elaborate(self, platform: object) -> Module:
        m = Module()
        bits = 8 * self._config.width
        parts = link("parts", data=bits, source=DType, target=DType, last=1)
        converted = link("converted", data=bits, ratio=2, last=1)
        self._split(m, parts)
        with Pipeline(m, parts, converted, in_step=True) as pipe:
            stages = [pipe.stage("taken", ratio=_ratio(parts.p.source, parts.p.target))]
            stages += [pipe.stage(f"converting{n + 1}") for n in range(Caster.LATENCY)]
            taken, *_, final = stages
            moves = named(m, "moves", pipe.advance & Cat(s.valid for s in stages[:-1]).any())
            results = []
            for n, elements in enumerate(cut(taken.data, WORD_BITS)):
                m.submodules[f"caster{n}"] = caster = Caster()
                m.d.comb += [
                    caster.enable.eq(moves),
                    caster.i.eq(elements),
                    caster.source.eq(taken.source),
                    caster.target.eq(taken.target),
                ]
                results.append(caster.o)
            m.d.comb += [
                converted.p.data.eq(Cat(results)),
                converted.p.ratio.eq(final.ratio),
                converted.p.last.eq(final.last),
            ]
        self._gather(m, converted)
        return m

    def _split(self, m: Module, parts: Stream) -> None:
        """Give each part that holds an element, with each caster's share low in its 64 bits."""
        job, step, width = self.issue.plan.job, self.i.p, self._config.width
        word, ratio, last = register(8 * width, "word"), register(2, "ratio"), register(1, "last")
        source, target = register(DType, "source"), register(DType, "target")
        eighth = register(exact_log2(_PARTS), "eighth")
        # A bit for each part of the word that is still to come after this one.
        more = Signal(_PARTS - 1)

        m.d.comb += self.i.ready.eq(parts.ready & ~more[0])
        with m.If(parts.ready):
            m.d.sync += parts.valid.eq(self.i.valid | more[0])
        with m.If(parts.ready & more[0]):
            m.d.sync += [eighth.eq(eighth + _eighths(ratio)), more.eq(more >> 1)]
        with m.If(fires(self.i)):
            widens = named(m, "widens", _ratio(job.result_dtype, job.dtype))
            m.d.sync += [
                word.eq(step.src0),
                last.eq(step.last),
                source.eq(job.dtype),
                target.eq(job.result_dtype),
                ratio.eq(widens),
                eighth.eq(0),
                more.eq(choose(widens, [step.in_tensor[:: width >> r] >> 1 for r in SIZES])),
            ]

        part = named(m, "part", element_at(word, eighth.shift_left(exact_log2(width // _PARTS))))

        def share(n: int) -> Value:
            """Bits past a caster's share mean nothing, so they need no multiplexer."""
            shares = [part.word_select(n, WORD_BITS >> r) for r in SIZES]
            return choose(ratio, [Cat(each, shares[0][len(each) :]) for each in shares])

        m.d.comb += [
            parts.p.data.eq(Cat(share(n) for n in range(width // 8))),
            parts.p.source.eq(source),
            parts.p.target.eq(target),
            parts.p.last.eq(last & ~more[0]),
        ]

    def _gather(self, m: Module, converted: Stream) -> None:
        """Put each part in its place in the word, which goes out when it is full or the last."""
        results, ratio = cut(converted.p.data, WORD_BITS), converted.p.ratio
        packed = (Cat(result[: WORD_BITS >> r] for result in results) for r in SIZES)
        copies = choose(ratio, [part.replicate(1 << r) for r, part in enumerate(packed)])
        copies = named(m, "copies", copies)

        word, ended = register(len(copies), "gathered"), register(1, "ended")
        place = Signal(exact_log2(_PARTS))
        within = named(m, "within", (_eighths(ratio) - 1)[: len(place)])
        through = named(m, "through", place | within)
        m.d.comb += [
            converted.ready.eq(is_free(self.o)),
            self.o.p.data.eq(word),
            self.o.p.last.eq(ended),
        ]
        with m.If(converted.ready):
            m.d.sync += self.o.valid.eq(converted.valid & (converted.p.last | through.all()))
        with m.If(fires(converted)):
            m.d.sync += [
                place.eq(Mux(converted.p.last, 0, through + 1)),
                ended.eq(converted.p.last),
            ]
            size = len(word) // _PARTS
            for n, (held, new) in enumerate(zip(cut(word, size), cut(copies, size), strict=True)):
                with m.If((within | n) == through):
                    m.d.sync += held.eq(new)


def _ratio(wide: Any, narrow: Any) -> Value:
    """Log2 of how many times as wide one type is as another, or 0 if it is not wider."""
    return Mux(below(wide[:2], narrow[:2]), 0, (wide[:2] - narrow[:2])[:2])


def _eighths(ratio: Value) -> Value:
    """The length of a part."""
    return Const(_PARTS) >> ratio
