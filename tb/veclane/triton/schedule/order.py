"""List scheduling: the order in which the lane is given the steps of all programs.

The lane starts commands in order, so one that waits holds back the rest. From a rough model of the
lane's timing, this picks the step that could start soonest. No step passes one that it conflicts
with, so the result is that of running the programs one after another. No step passes a scalar load.
"""

from collections import deque
from collections.abc import Iterable, Iterator
from itertools import chain

from veclane.isa.config import Config
from veclane.isa.footprint import element_count
from veclane.isa.ops import Unit

from .steps import ScalarLoad, Step, gm_range, overlap

#: How many steps it looks ahead, and how many of those behind may still be running.
_WINDOW, _RUNNING = 48, 12
#: Rough cycles to start a command, and to pass through a unit, without the memory's latency.
_ISSUE_CYCLES, _VECTOR_CYCLES, _MEMORY_CYCLES = 10, 20, 45


class _Node:
    """A step, what it touches, and what it must wait for."""

    def __init__(self, step: Step | ScalarLoad) -> None:
        self.step = step
        self.is_scalar = isinstance(step, ScalarLoad)
        self.reduces = False
        self.ub_reads: list[range] = []
        self.ub_writes: list[range] = []
        if isinstance(step, Step):
            self.unit, self.gm = step.command.head.opcode.unit, gm_range(step.command)
            self.reduces = bool(step.command.head.reduction)
            for slot, operand in step.operands.items():
                if place := operand.place:
                    (self.ub_writes if slot.is_written else self.ub_reads).append(place)
        else:
            place = range(step.address, step.address + step.value.itemsize)
            self.unit, self.gm = (Unit.VECTOR, range(0)) if step.in_ub else (Unit.READER, place)
            self.ub_reads += [place] * step.in_ub
        self.ub = self.ub_reads + self.ub_writes
        #: The later nodes that it holds back, and whether until it ends or only until it starts.
        self.followers: list[tuple[_Node, bool]] = []
        self.blockers = 0
        self.ready = 0
        self.end: int | None = None

    def follow(self, earlier: "_Node") -> None:
        in_gm = Unit.WRITER in (self.unit, earlier.unit) and overlap(self.gm, earlier.gm)
        waits = in_gm and (self.unit is not earlier.unit or self.reduces)
        waits = waits or earlier.is_scalar or self._shares_ub(earlier)
        if earlier.end is not None:
            self.ready = max(self.ready, earlier.end * waits)
        elif waits or in_gm:
            earlier.followers.append((self, waits))
            self.blockers += 1

    def _shares_ub(self, earlier: "_Node") -> bool:
        for writes, others in (earlier.ub_writes, self.ub), (self.ub_writes, earlier.ub_reads):
            for written in writes:
                for place in others:
                    if overlap(written, place):
                        return True
        return False


class Scheduler:
    def __init__(self, config: Config, latency: int) -> None:
        self._config, self._latency = config, latency
        self._now = 0
        depths = dict.fromkeys(Unit, config.commands_in_flight) | {Unit.VECTOR: 2}
        #: When each of a unit's latest commands ends.
        self._ends = {unit: deque([0] * depth, depth) for unit, depth in depths.items()}

    @property
    def cycles(self) -> int:
        """An estimate for the steps so far. It is only for choosing, and is never reported."""
        return max(ends[-1] for ends in self._ends.values())

    def order(self, steps: Iterable[Step | ScalarLoad]) -> Iterator[Step | ScalarLoad]:
        upcoming = map(_Node, steps)
        window: list[_Node] = []
        running: deque[_Node] = deque(maxlen=_RUNNING)
        while True:
            # Nothing passes a scalar load, so there is no use in looking beyond one.
            while len(window) < _WINDOW and not (window and window[-1].is_scalar):
                if (admitted := next(upcoming, None)) is None:
                    break
                for earlier in chain(running, window):
                    admitted.follow(earlier)
                window.append(admitted)
            if not window:
                return
            node = min((node for node in window if not node.blockers), key=self._start)
            self._issue(node)
            window.remove(node)
            running.append(node)
            yield node.step

    def _start(self, node: _Node) -> int:
        return max(self._now, node.ready, self._ends[node.unit][0])

    def _issue(self, node: _Node) -> None:
        start, ends = self._start(node) + _ISSUE_CYCLES, self._ends[node.unit]
        delay = _VECTOR_CYCLES if node.unit is Unit.VECTOR else _MEMORY_CYCLES + self._latency
        node.end = max(start + delay, ends[-1]) + self._work(node.step)
        ends.append(node.end)
        self._now = node.end if node.is_scalar else start
        for follower, waits in node.followers:
            follower.blockers -= 1
            follower.ready = max(follower.ready, node.end * waits)

    def _work(self, step: Step | ScalarLoad) -> int:
        """The cycles for which a step keeps its unit busy."""
        if isinstance(step, ScalarLoad):
            return 1
        command, config = step.command, self._config
        head, elements = command.head, element_count(command)
        if not command.axes:
            return elements * head.dtype.itemsize // config.width
        row = command.axes[-1]
        is_indexed = head.opcode.is_indexed and head.dim == head.rank - 1
        if row.stride == 1 and not is_indexed:
            return elements // row.size * -(-row.size * head.dtype.itemsize // config.bus_bytes)
        return elements // (config.lanes if row.stride == 0 else 1)
