"""Stopping the lane at a fault, and finding the earliest one."""

from typing import Any

from amaranth import Cat, Module, Signal, Value
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from veclane.isa.faults import Fault
from veclane.isa.registers import REGISTER_BITS

from ..lib.logic import delayed, lowest_one, one_hot_choose
from .dispatcher import COMPLETION, COMPLETIONS, FRONT_END


class Supervisor(wiring.Component):
    """Raise ``halted`` at the first sign of a fault, and ``faulted`` once nothing is ``active``.

    Units finish out of order, so each one's first fault is kept until then, and the one with the
    lowest number wins. ``source`` is its place in ``completions``. ``clear`` ends the fault, and
    raises ``resume`` in the last cycle of ``halted``.

    ``abort`` halts the lane too, and counts as a fault of the first command that did not start.
    """

    completions: Any
    failing: Signal
    active: Signal
    abort: Signal
    clear: Signal
    halted: Signal
    faulted: Signal
    resume: Signal
    cause: Signal
    number: Signal
    source: Signal

    def __init__(self) -> None:
        super().__init__(
            {
                "completions": In(COMPLETIONS),
                "failing": In(1),
                "active": In(1),
                "abort": In(1),
                "clear": In(1),
                "halted": Out(1),
                "faulted": Out(1),
                "resume": Out(1),
                "cause": Out(Fault),
                "number": Out(REGISTER_BITS),
                "source": Out(COMPLETIONS.length),  # one-hot
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.d.comb += self.resume.eq(self.clear & self.faulted)

        firsts = [Signal(COMPLETION, name=f"first{n}") for n in range(COMPLETIONS.length)]
        faults = Cat(c.valid & (c.fault != Fault.NONE) for c in self.completions)
        for first, completion, is_fault in zip(firsts, self.completions, faults, strict=True):
            with m.If(is_fault & ~first.valid):
                m.d.sync += first.eq(completion)

        remaining = Cat(first.valid for first in firsts)
        grant = delayed(m, "grant", lowest_one(remaining))
        candidate: Any = COMPLETION(
            delayed(m, "candidate", one_hot_choose(grant, map(Value.cast, firsts)))
        )
        # Numbers wrap, but the commands in flight are close together.
        is_earlier = delayed(m, "is_earlier", (candidate.number - self.number)[REGISTER_BITS - 1])

        # The dispatcher's number stands still once it has drained.
        aborting, unstarted = Signal(), firsts[FRONT_END]
        with m.If(aborting & ~unstarted.valid):
            m.d.sync += unstarted.number.eq(self.completions[FRONT_END].number)

        with m.FSM(name="supervising") as fsm:
            with m.State("RUN"), m.If(self.failing | faults.any() | self.abort):
                m.d.sync += [self.halted.eq(1), aborting.eq(self.abort)]
                m.next = "DRAIN"
            with m.State("DRAIN"), m.If(~self.active):
                m.d.sync += aborting.eq(0)
                with m.If(aborting & ~unstarted.valid):
                    m.d.sync += [unstarted.valid.eq(1), unstarted.fault.eq(Fault.ABORTED)]
                with m.Elif(~remaining.any()):
                    m.next = "FAULTED"
                with m.Else():
                    m.next = "PICK"
            with m.State("PICK"):
                m.next = "COMPARE"
            with m.State("COMPARE"):
                m.next = "KEEP"
            with m.State("KEEP"):
                with m.If((self.cause == Fault.NONE) | is_earlier):
                    m.d.sync += [
                        self.cause.eq(candidate.fault),
                        self.number.eq(candidate.number),
                        self.source.eq(grant),
                    ]
                m.d.sync += [
                    first.valid.eq(first.valid & ~grant[n]) for n, first in enumerate(firsts)
                ]
                m.next = "DRAIN"
            with m.State("FAULTED"), m.If(self.clear):
                m.next = "RUN"
        with m.If(self.resume):
            m.d.sync += Cat(self.halted, self.cause, self.number, self.source).eq(0)
        m.d.comb += self.faulted.eq(fsm.ongoing("FAULTED"))
        return m
