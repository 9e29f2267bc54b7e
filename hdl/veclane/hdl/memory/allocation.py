"""Deciding whether a write miss is worth a line."""

from amaranth import Module, Mux, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from veclane.isa.config import Config

from ..lib.logic import count_ones, delayed

#: A command starts with credit for one line in this many.
_FIRST_SHARE = 8


class AllocationCredits(wiring.Component):
    """Ration the empty sets that a command may fill.

    A command ends by writing out its lines, one a cycle, which is time lost if they combined
    nothing. So taking an empty set (``spend``) costs a credit, and each of the lanes' ``hits``
    earns one. A stream with no reuse soon has none left, and writes around the cache.
    """

    restart: Signal
    spend: Signal
    hits: Signal
    any_left: Signal

    def __init__(self, config: Config, *, lines: int) -> None:
        self._lines, self._lanes = lines, config.lanes
        super().__init__(
            {"restart": In(1), "spend": In(1), "hits": In(config.lanes), "any_left": Out(1)}
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        # The balance lags by a cycle or two, in which it may be overdrawn.
        balance = Signal(range(-self._lines - 4, self._lines + 2 * self._lanes))
        earned = delayed(m, "earned", count_ones(delayed(m, "last_hits", self.hits)))
        spent = delayed(m, "spent", self.spend)
        with m.If(self.restart):
            m.d.sync += balance.eq(max(1, self._lines // _FIRST_SHARE))
        with m.Else():
            m.d.sync += balance.eq(balance + Mux(balance < self._lines, earned, 0) - spent)
        m.d.sync += self.any_left.eq(balance > 0)
        return m
