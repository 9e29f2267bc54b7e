"""Completing commands in order, although two paths run them."""

from typing import Any

from amaranth import Cat, Module, Signal
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from veclane.isa.config import Config
from veclane.isa.faults import Fault

from ..jobs import memory_job, unit_port
from ..lib.logic import choose
from ..lib.streams import RegisterSlices, fires


class ReorderBuffer(wiring.Component):
    """Give each job to one of two ``paths``, by its ``direct`` bit, and report them in order.

    Each path completes its own jobs in order. This adds a cycle to the completion.
    """

    in_order: Any
    paths: Any

    def __init__(self, config: Config) -> None:
        self._slots = config.commands_in_flight
        port = unit_port(memory_job(config))
        super().__init__({"in_order": In(port), "paths": Out(port).array(2)})

    def elaborate(self, platform: object) -> Module:
        m = Module()
        control, paths, slots = self.in_order, self.paths, range(self._slots)
        head = Signal(slots)
        tail = Signal(slots)
        finished = Signal(len(slots))
        faults: Any = Signal(data.ArrayLayout(Fault, len(slots)))
        m.d.comb += [
            control.job.ready.eq(choose(control.job.p.direct, [path.job.ready for path in paths])),
            control.done.eq(choose(head, list(finished))),
            control.fault.eq(choose(head, list(faults))),
            control.failing.eq(
                Cat(path.failing | (path.done & path.fault.any()) for path in paths).any()
            ),
            control.working.eq(Cat(path.working for path in paths).any()),
        ]
        with m.If(fires(control.job)):
            m.d.sync += tail.eq(tail + 1)
        with m.If(control.done):
            m.d.sync += [head.eq(head + 1), finished.bit_select(head, 1).eq(0)]

        for direct, path in enumerate(paths):
            m.submodules[f"slots{direct}"] = taken = RegisterSlices(slots, depth=len(slots))
            m.d.comb += [
                path.job.valid.eq(control.job.valid & (control.job.p.direct == direct)),
                path.job.p.eq(control.job.p),
                taken.i.valid.eq(fires(path.job)),
                taken.i.p.eq(tail),
                taken.o.ready.eq(path.done),
            ]
            for slot in slots:
                with m.If(path.done & (taken.o.p == slot)):
                    m.d.sync += [finished[slot].eq(1), faults[slot].eq(path.fault)]
        return m
