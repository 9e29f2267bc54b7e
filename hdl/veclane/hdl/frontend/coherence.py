"""Deciding when the read cache must start empty."""

from typing import Any

from amaranth import Module, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from veclane.isa.config import Config

from ..lib.logic import delayed
from .scoreboard import overlap, pages_layout


class KeptLines(wiring.Component):
    """Track which pages the cached lines come from, and whether the lane has written them since.

    ``pages``, ``caches`` and ``keeps`` describe the next command, from before the cycle in which it
    starts as ``reads`` or ``writes``. A command that uses the cache must ``expire`` its lines,
    unless it asks to keep them and they are of its own pages, unwritten. ``forget`` drops them.
    """

    pages: Any
    caches: Signal
    keeps: Signal
    reads: Signal
    writes: Signal
    forget: Signal
    expire: Signal

    def __init__(self, config: Config) -> None:
        flags = dict.fromkeys(("caches", "keeps", "reads", "writes", "forget"), In(1))
        super().__init__({"pages": In(pages_layout(config)), **flags, "expire": Out(1)})

    def elaborate(self, platform: object) -> Module:
        m = Module()
        cached = Signal.like(self.pages)
        is_current = Signal()
        is_same = delayed(m, "is_same", self.pages == cached)
        m.d.comb += self.expire.eq(self.caches & ~(self.keeps & is_current & is_same))
        with m.If(self.forget | (self.writes & overlap(self.pages, cached))):
            m.d.sync += is_current.eq(0)
        with m.Elif(self.reads & self.caches):
            m.d.sync += [is_current.eq(1), cached.eq(self.pages)]
        return m
