"""The limit on how long a push can hold up the register bus."""

from amaranth import Module, Mux, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from veclane.isa.registers import PUSH_TIMEOUT


class PushTimeout(wiring.Component):
    """Raise ``expired`` after `PUSH_TIMEOUT` cycles in a row of ``waiting`` without ``progress``.

    A push may wait for any time behind commands that are moving, since each of them ends.
    """

    waiting: Signal
    progress: Signal
    expired: Signal

    def __init__(self) -> None:
        super().__init__({"waiting": In(1), "progress": In(1), "expired": Out(1)})

    def elaborate(self, platform: object) -> Module:
        m = Module()
        is_stuck, cycles = Signal(), Signal(range(PUSH_TIMEOUT + 1))
        m.d.sync += is_stuck.eq(self.waiting & ~self.progress)
        m.d.sync += cycles.eq(Mux(is_stuck, cycles + 1, 0))
        m.d.comb += self.expired.eq(cycles[-1])
        return m
