"""Scheduling the writer's elements on the banks of the write combiner."""

from typing import Any

from amaranth import Cat, Module, Mux, Signal, Value
from amaranth.lib.wiring import Out
from amaranth.utils import exact_log2

from veclane.isa.config import Config, combined_lines

from ..lib.logic import named, pairs
from ..lib.pipeline import Pipeline
from ..lib.streams import Fifo, Stage, fires, link
from . import layouts

_NARROWEST_BANK = 4


def bank_bytes(config: Config) -> int:
    """Each line is spread over the banks, of which there is one for each lane if they fit."""
    return max(_NARROWEST_BANK, config.bus_bytes // config.lanes)


def skew(config: Config, line_set: Value, size: Value) -> Value:
    """What to XOR with an offset in a line to find its place in the banks.

    It differs from set to set, so the same word of neighbouring lines is in different banks. It is
    a multiple of the element size, so an element stays whole.
    """
    amount = line_set.shift_left(exact_log2(bank_bytes(config)))
    return _whole_elements(amount, size)[: layouts.offset_bits(config)]


def _whole_elements(offset: Value, size: Value) -> Value:
    """Round down an offset that is already a multiple of `_NARROWEST_BANK`."""
    return Cat(offset[:2], offset[2] & (size != 3), offset[3:])


class BankScheduler(Stage):
    """Cut each access into rounds, one a cycle, in which each bank writes to only one set.

    In a round, ``offsets`` are places in the banks, and ``replace`` means that the old line of
    ``set`` is written out; such a round serves only the new line. ``occupied`` marks the round in
    which ``set`` takes ``line``. Before a command's ``end``, every line is written out.

    ``conflict`` is high for a round that a bank conflict has added.
    """

    conflict: Signal

    def __init__(self, config: Config) -> None:
        self._config = config
        access = layouts.loaded_access(config, combined_lines(config))
        super().__init__(access, access, conflict=Out(1))

    def elaborate(self, platform: object) -> Module:
        m = Module()
        config, new = self._config, self.i.p
        bank_bits = exact_log2(bank_bytes(config))

        current = link("current", **new.shape().members)
        with Pipeline(m, self.i, current) as pipe:
            places = [
                offset ^ skew(config, line_set, new.size)
                for offset, line_set in zip(new.offsets, new.sets, strict=True)
            ]
            skewed = pipe.stage("skewed", offsets=places)
            banks = [_whole_elements(place, skewed.size)[bank_bits:] for place in skewed.offsets]
            same_bank = pairs(banks, lambda a, b: a == b)
            other_set = pairs(list(skewed.sets), lambda a, b: a != b)
            related = pipe.stage(
                "related",
                same_bank=same_bank,
                clashes=[a & b for a, b in zip(same_bank, other_set, strict=True)],
            )
            pipe.output()

            pending = Signal(config.lanes)
            opening = Signal()
            self._emit(m, current, pending, opening, *self._choose(m, related, pending))
            with m.If(pipe.advance & skewed.valid):
                m.d.sync += [pending.eq(skewed.served), opening.eq(skewed.replace)]
        return m

    def _choose(self, m: Module, access: Any, pending: Signal) -> tuple[Value, Value]:
        """Each bank serves its first pending lane, and all others in that lane's line.

        Returns those lanes, and whether any must wait, which is quicker to ask of each pair.
        """
        lanes = range(len(pending))
        leads = named(
            m, "leads", Cat(pending[n] & ~(pending & access.same_bank[n])[:n].any() for n in lanes)
        )
        blocked = Cat((leads & access.clashes[n])[:n].any() for n in lanes)
        clashing = Cat((pending & access.clashes[n])[:n].any() for n in lanes)
        return named(m, "unblocked", pending & ~blocked), (pending & clashing).any()

    def _emit(
        self,
        m: Module,
        accesses: Any,
        pending: Signal,
        opening: Signal,
        unblocked: Value,
        clash: Value,
    ) -> None:
        access, out = accesses.p, self.o.p
        m.submodules.open_sets = open_sets = Fifo(len(access.set), depth=1 << len(access.set))
        evicting = named(m, "evicting", opening & access.occupied)
        draining = named(m, "draining", access.end & ~open_sets.empty)
        served = named(m, "served", Mux(evicting, access.fresh, unblocked))
        leaves_some = named(m, "leaves_some", Mux(evicting, pending != access.fresh, clash))
        is_last = named(m, "is_last", ~leaves_some & ~draining)

        m.d.comb += [
            self.o.valid.eq(accesses.valid & (~draining | open_sets.o.valid)),
            out.eq(access),
            out.served.eq(served),
            out.replace.eq(evicting | draining),
            out.occupied.eq(opening),
            out.set.eq(Mux(draining, open_sets.o.p, access.set)),
            out.end.eq(access.end & ~draining),
            out.final.eq(access.final & is_last),
            accesses.ready.eq(self.o.ready & is_last),
            open_sets.i.valid.eq(fires(self.o) & opening & ~access.occupied),
            open_sets.i.p.eq(access.set),
            open_sets.o.ready.eq(accesses.valid & access.end & self.o.ready),
        ]
        m.d.sync += self.conflict.eq(fires(self.o) & leaves_some)
        with m.If(fires(self.o)):
            m.d.sync += [pending.eq(pending & ~served), opening.eq(0)]
