"""Running a datapath that is narrower than the vector unit."""

from dataclasses import replace
from typing import Any

from amaranth import Module, Mux, Signal
from amaranth.lib.wiring import In, Signature

from veclane.isa.config import Config
from veclane.isa.ops import Opcode

from ..lib.logic import cut, named, pick
from ..lib.streams import fires, is_free
from .plan import Datapath, datapath_ports, issue_port, register


class Folder(Datapath):
    """Stands in for the datapath of ``opcode``, which is built for the ``narrow`` configuration.

    It gives that datapath each *part* of a step in turn, unless the part lies past the end of the
    tensor, and gathers the results into whole words. That adds two cycles of latency. The datapath
    may use only ``issue.plan.job``, and must give the `Target.NEXT` words.
    """

    CLEARS_DATA = True

    inner: Any

    def __init__(self, config: Config, opcode: Opcode) -> None:
        self._opcode = opcode
        self.narrow = narrow = replace(config, width=config.arithmetic_width)
        ports = Signature({"issue": In(issue_port(narrow)), **datapath_ports(narrow)})
        super().__init__(config, inner=In(ports))

    def elaborate(self, platform: object) -> Module:
        m = Module()
        self._split(m)
        self._gather(m)
        return m

    def _split(self, m: Module) -> None:
        width, part, job = self.narrow.width, self.inner.i, self.inner.issue.plan.job
        parts = self._config.width // width
        step, held = register(self.i.p.shape(), "step"), register(job.shape(), "job")
        number = register(range(parts), "number")
        # A bit for each part that is still to be given, with this one lowest.
        pending = Signal(parts)
        moves = named(m, "moves", part.ready & self.inner.o.ready)

        m.d.comb += [
            self.i.ready.eq(moves & ~pending[1]),
            job.eq(held),
            part.valid.eq(moves & pending[0]),
            part.p.src0.eq(pick(step.src0, number, 8 * width)),
            part.p.src1.eq(pick(step.src1, number, 8 * width)),
            part.p.in_tensor.eq(pick(step.in_tensor, number, width)),
            part.p.last.eq(step.last & ~pending[1]),
        ]
        with m.If(fires(self.i)):
            m.d.sync += [
                step.eq(self.i.p),
                held.eq(self.issue.plan.job),
                number.eq(0),
                pending.eq(self.i.p.in_tensor[::width]),
            ]
        with m.Elif(part.valid):
            m.d.sync += [number.eq(number + 1), pending.eq(pending >> 1)]

    def _gather(self, m: Module) -> None:
        result = self.inner.o
        word, ended = register(len(self.o.p.data), "word"), register(1, "ended")
        places = cut(word, len(result.p.data))
        place = Signal(range(len(places)))

        m.d.comb += [
            result.ready.eq(is_free(self.o)),
            self.o.p.data.eq(word),
            self.o.p.last.eq(ended),
        ]
        with m.If(result.ready):
            m.d.sync += self.o.valid.eq(result.valid & (result.p.last | place.all()))
        with m.If(fires(result)):
            m.d.sync += [place.eq(Mux(result.p.last, 0, place + 1)), ended.eq(result.p.last)]
            for n, held in enumerate(places):
                with m.If(place == n):
                    m.d.sync += held.eq(result.p.data)
        with m.If(self.issue.start & (self.issue.upcoming.job.opcode != self._opcode)):
            m.d.sync += word.eq(0)
