"""Giving each bank of the write combiner its part of an update."""

from operator import or_
from typing import Any

from amaranth import Cat, Const, Module, Mux, Signal, Value
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from veclane.isa.arithmetic import Reduce
from veclane.isa.config import Config
from veclane.isa.faults import Fault

from ...axi import read_beat_layout
from ...lib.logic import named, pairs, tree
from ...lib.pipeline import Pipeline
from ...lib.streams import Stream, fires, link
from .. import layouts
from . import placement
from .bank import task_layout
from .collector import header_layout


class Router(wiring.Component):
    """Turn each update into ``tasks``, and a ``header`` if it sends a line or ends a command.

    ``fills`` has a beat for each update that fills a set, and ``failing`` is high for a cycle after
    one with an error. ``reduction`` is that of all tasks in the banks, so it changes only when they
    ``are_idle``. ``conflict`` is high while a bank's queue holds an update back. Latency is two.
    """

    i: Stream
    fills: Stream
    tasks: Any
    header: Stream
    are_idle: Signal
    reduction: Any
    failing: Signal
    conflict: Signal

    def __init__(self, config: Config) -> None:
        self._config = config
        super().__init__(
            {
                "i": In(stream.Signature(layouts.loaded_update(config))),
                "fills": In(stream.Signature(read_beat_layout(config))),
                "tasks": Out(stream.Signature(task_layout(config))).array(
                    placement.bank_count(config)
                ),
                "header": Out(stream.Signature(header_layout(config))),
                "are_idle": In(1),
                "reduction": Out(layouts.REDUCTION),
                "failing": Out(1),
                "conflict": Out(1),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        config, filled = self._config, self._join_fills(m)
        update, width = filled.p, placement.bank_bytes(config)

        leaving = link("leaving", unused=0)
        with Pipeline(m, filled, leaving) as pipe:
            placed = pipe.stage(
                "placed",
                words=placement.lane_words(config, update),
                places=[
                    offset ^ placement.skew(config, line_set, update)
                    for offset, line_set in zip(update.offsets, update.sets, strict=True)
                ],
                skew=placement.skew(config, update.set, update),
                same_set=pairs(list(update.sets), lambda a, b: a == b),
            )
            strobes = placement.lane_strobes(config, placed, placed.places)
            strobes = [named(m, f"strobe{n}", strobe) for n, strobe in enumerate(strobes)]
            written = named(m, "written", tree(or_, strobes))
            same_offset = pairs(placed.places, lambda a, b: a == b)
            routed = pipe.stage(
                "routed",
                strobes=strobes,
                needs=Cat(written.word_select(n, width).any() for n in range(len(self.tasks)))
                | placed.actions.as_value().any().replicate(len(self.tasks)),
                same_place=[a & b for a, b in zip(placed.same_set, same_offset, strict=True)],
                fill=placement.skewed(m, "fill", config, placed.fill, placed.skew),
            )
            self._describe(m, routed)
            self._hand_over(m, leaving, routed, self._settle(m, pipe, placed, routed))
        return m

    def _join_fills(self, m: Module) -> Stream:
        """Add to each update its line from GM, and to an ``end`` the fault of a failed read."""
        update, beat = self.i.p, self.fills.p
        filled = link("filled", **update.shape().members, fill=len(beat.data))
        supplied = self.fills.valid | ~(self.i.valid & update.actions.fill)
        failed = Signal()
        m.d.comb += [
            filled.valid.eq(self.i.valid & supplied),
            filled.p.eq(Cat(update, beat.data)),
            filled.p.fault.eq(Mux(failed & ~update.fault.any(), Fault.BUS_READ, update.fault)),
            self.i.ready.eq(filled.ready & supplied),
            self.fills.ready.eq(fires(filled) & update.actions.fill),
        ]
        m.d.sync += self.failing.eq(self.fills.ready & beat.error)
        with m.If(fires(filled)):
            m.d.sync += failed.eq(~update.end & (failed | (self.fills.ready & beat.error)))
        return filled

    def _describe(self, m: Module, routed: Any) -> None:
        """Drive the payloads."""
        config, width = self._config, placement.bank_bytes(self._config)
        reduces = routed.reduction.reduce != Reduce.NONE
        lost = placement.overwritten(routed.same_place, routed.served)
        lost = named(m, "lost", Mux(reduces, 0, lost))
        words = [self._masked(m, n, routed.words[n], routed.strobes[n]) for n in range(len(lost))]

        for bank, port in enumerate(self.tasks):
            task = port.p
            strobes = [strobe.word_select(bank, width) for strobe in routed.strobes]
            m.d.comb += [
                task.served.eq(Cat(strobe.any() for strobe in strobes) & ~lost),
                task.fresh.eq(routed.fresh),
                task.actions.eq(routed.actions),
                task.set.eq(routed.set),
                task.fill.eq(routed.fill.word_select(bank, 8 * width)),
            ]
            for n, word in enumerate(words):
                lane, parts = task[f"lane{n}"], len(word) // (8 * width)
                m.d.comb += [
                    lane.bytes.word.eq(word.word_select(bank % parts, 8 * width)),
                    lane.bytes.strobe.eq(strobes[n]),
                    lane.set.eq(routed.sets[n]),
                    lane.same_set.eq(routed.same_set[n]),
                    lane.same_place.eq(routed.same_place[n]),
                ]
        m.d.comb += [
            self.header.p[name].eq(getattr(routed, name)) for name, _ in header_layout(config)
        ]

    def _masked(self, m: Module, lane: int, word: Value, strobe: Value) -> Value:
        """A lane's word, at least a bank wide, with only its own bytes. Banks share it."""
        word = placement.widened(word, max(len(word), 8 * placement.bank_bytes(self._config)))
        size = len(word) // 8
        folded = tree(or_, (strobe[at : at + size] for at in range(0, len(strobe), size)))
        return named(m, f"word{lane}", placement.strobed(word, named(m, f"bytes{lane}", folded)))

    def _settle(self, m: Module, pipe: Pipeline, placed: Any, routed: Any) -> Value:
        """Follow the updates' reduction. Returns whether the banks have that of ``routed``."""
        if not self._config.arithmetic:
            return Const(1)
        is_settled = Signal(init=1)
        with m.If(pipe.advance & placed.valid):
            m.d.sync += is_settled.eq(placed.reduction == self.reduction)
        with m.Elif(~is_settled & self.are_idle):
            m.d.sync += [self.reduction.eq(routed.reduction), is_settled.eq(1)]
        return is_settled

    def _hand_over(self, m: Module, leaving: Stream, routed: Any, is_settled: Value) -> None:
        """An update leaves once every queue that it needs has room."""
        has_header = routed.end | routed.actions.bypass | routed.actions.evict
        is_full = (routed.needs & ~Cat(port.ready for port in self.tasks)).any()
        m.d.comb += [
            leaving.ready.eq(~is_full & self.header.ready & is_settled),
            self.header.valid.eq(fires(leaving) & has_header),
            *(port.valid.eq(fires(leaving) & routed.needs[n]) for n, port in enumerate(self.tasks)),
        ]
        m.d.sync += self.conflict.eq(leaving.valid & is_full)
