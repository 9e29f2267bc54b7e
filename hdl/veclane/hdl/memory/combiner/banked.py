"""The write combiner's line data: from updates to beats on the bus."""

from operator import or_

from amaranth import Cat, Module, Signal
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from veclane.isa.arithmetic import Reduce
from veclane.isa.config import Config

from ...axi import read_beat_layout
from ...lib.logic import named, tree
from ...lib.streams import Stage, Stream
from .. import layouts
from .bank import Bank
from .collector import Collector
from .placement import bank_bytes
from .reducer import Reducer
from .router import Router


class BankedCombiner(Stage):
    """Apply each update to the lines, and send out the line that it evicts or writes around them.

    The other ports are those of `Router`.
    """

    fills: Stream
    failing: Signal
    conflict: Signal

    def __init__(self, config: Config) -> None:
        self._config = config
        super().__init__(
            layouts.loaded_update(config),
            layouts.write_beat(config),
            fills=In(stream.Signature(read_beat_layout(config))),
            failing=Out(1),
            conflict=Out(1),
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.submodules.router = router = Router(self._config)
        m.submodules.collector = collector = Collector(self._config)
        banks = [Bank(self._config) for _ in router.tasks]
        for n, bank in enumerate(banks):
            m.submodules[f"bank{n}"] = bank
            wiring.connect(m, router.tasks[n], bank.i)
            wiring.connect(m, bank.o, collector.slices[n])
        wiring.connect(m, wiring.flipped(self.i), router.i)
        wiring.connect(m, wiring.flipped(self.fills), router.fills)
        wiring.connect(m, router.header, collector.i)
        wiring.connect(m, collector.o, wiring.flipped(self.o))
        m.d.comb += [self.failing.eq(router.failing), self.conflict.eq(router.conflict)]
        if self._config.arithmetic:
            self._add_reducers(m, router, banks)
        return m

    def _add_reducers(self, m: Module, router: Router, banks: list[Bank]) -> None:
        reduces = named(m, "reduces", router.reduction.reduce != Reduce.NONE)
        # Banks that are `stride` apart share their reducers, and the lowest that asks goes first.
        config = self._config
        stride = min(len(banks), max(1, config.arithmetic_width // bank_bytes(config)))
        teams = [banks[first::stride] for first in range(stride)]
        old = Cat(tree(or_, (bank.old for bank in team)) for team in teams)
        new = Cat(tree(or_, (bank.new for bank in team)) for team in teams)
        turns = len(teams[0])
        reducers = [Reducer(shared=turns > 1) for _ in range(len(old) // 64)]
        for n, reducer in enumerate(reducers):
            m.submodules[f"reducer{n}"] = reducer
            m.d.comb += [
                reducer.reduction.eq(router.reduction),
                reducer.a.eq(old.word_select(n, 64)),
                reducer.b.eq(new.word_select(n, 64)),
            ]
        for team in teams:
            for n, bank in enumerate(team):
                m.d.comb += bank.yields.eq(Cat(other.asks for other in team[:n]).any())
        m.d.comb += [
            Cat(bank.reduced for bank in banks).eq(Cat(r.o for r in reducers).replicate(turns)),
            Cat(bank.keeps for bank in banks).eq(Cat(r.keeps for r in reducers).replicate(turns)),
            *(bank.reduces.eq(reduces) for bank in banks),
            *(bank.is_pipelined.eq(reducers[0].is_pipelined) for bank in banks),
            router.are_idle.eq(Cat(bank.is_idle for bank in banks).all()),
        ]
