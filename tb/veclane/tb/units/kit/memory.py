"""What surrounds the reader or the writer: an address generator, the front end, UB and GM."""

from collections import Counter
from collections.abc import AsyncIterator, Callable, Sequence
from typing import Any

from amaranth import Module
from amaranth.lib import wiring

from veclane.hdl import axi
from veclane.hdl.memory.generator import AddressGenerator
from veclane.hdl.memory.reader import Reader
from veclane.hdl.memory.writer import Writer
from veclane.hdl.ports import attach_memory
from veclane.isa.command import Command
from veclane.isa.config import Config
from veclane.isa.faults import Fault
from veclane.isa.ops import Unit
from veclane.isa.program import Image
from veclane.model import Machine
from veclane.tb.bench.ram import Ram

from ..commands.jobs import memory_job_of
from ..commands.memory import MemoryCommands, allocation
from .axi import Channel, Shell
from .bench import Bench
from .buffer import Buffer
from .streams import Monitor, Source


def with_generator(config: Config, unit: Reader | Writer, kind: Unit) -> Shell:
    """The unit with an address generator of its own, on ``m_axi``."""
    generator = AddressGenerator(config, kind)

    def connect(m: Module, top: Any) -> None:
        wiring.connect(m, unit.generator, generator.clients[0])
        reads = unit.axi if kind is Unit.READER else unit.fills
        writes = unit.axi if kind is Unit.WRITER else axi.write_channels(config).create()
        attach_memory(m, top, reads, writes)

    parts = {"unit": unit, "generator": generator}
    ports = {"unit": ["control", "tile", "clearing", "activity"], "generator": ["index"]}
    if kind is Unit.READER:
        ports["unit"].append("direct_tile")
    return Shell(config, bus="m_axi", parts=parts, ports=ports, connect=connect)


class MemoryBench(Bench):
    """Runs commands on a design that `with_generator` made, and on the golden model.

    ``channels`` are the memory's ends of ``m_axi``, and ``bus`` watches them. ``activity`` adds up
    what the unit tells the counters, and the cycles of ``working`` and ``failing``.
    """

    def __init__(self, dut: Any, design: Callable[[Config], Shell]) -> None:
        super().__init__(dut, design)
        self.commands = MemoryCommands(self.config)
        self.gm = Ram(dut)
        self.gm.allowed = []
        names = ("ar", "r", "aw", "w", "b")
        self.channels = {name: Channel(self, self.gm.channels[f"m_axi_{name}"]) for name in names}
        self.bus = {name: Monitor(self, f"m_axi_{name}") for name in names}

        self.is_reader = "tile.word.valid" not in self.ports
        self.unit = Unit.READER if self.is_reader else Unit.WRITER
        reads, writes = ([], ["tile", "direct_tile"]) if self.is_reader else (["tile"], [])
        self.ub = Buffer(self, reads=["index", *reads], writes=writes)
        self.ub.contents, self.gm.contents = self.commands.ub, self.commands.gm

        self.activity: Counter[str] = Counter()
        self.completed = 0
        self._sent: list[Command] = []
        self.each_cycle(self._count_activity)
        self._jobs = Source(self, "control.job", lambda _: self._limit_jobs())

    def model(self) -> Machine:
        """The golden model, with both memories as they are now."""
        image = Image(self.ub.contents.tobytes(), self.gm.contents)
        return Machine(image, self.config, self.gm.broken)

    async def run(self, commands: Sequence[Command]) -> AsyncIterator[tuple[Command, Fault]]:
        """Start commands as early as the front end could. Yields each as it is done."""
        await self.until(lambda: not self["clearing"])
        self.gm.allowed = [allocation(command) for command in commands]
        self._sent += commands
        self._jobs.send(*(memory_job_of(command, self.config) for command in commands))
        for command in commands:
            await self.until(lambda: self["control.done"])
            yield command, Fault(self["control.fault"])
        assert not self.gm.strays, f"outside every allocation: {self.gm.strays}"
        assert self.ub.is_idle(), "a word of the buffer was asked for and never taken"

    def _limit_jobs(self) -> None:
        """A command that reduces reads GM, so the front end lets earlier writes finish first."""
        taken = self._jobs.transfers
        reduces = any(command.head.reduction for command in self._sent[taken : taken + 1])
        most = 1 if reduces else self.config.commands_in_flight
        self._jobs.stopped = taken - self.completed >= most

    def _count_activity(self) -> None:
        activity = self.ports["activity"]
        self.activity.update(dict(zip(activity.codec.fields, activity.value, strict=True)))
        self.activity.update(working=self["control.working"], failing=self["control.failing"])
        self.completed += self["control.done"]
        self._limit_jobs()
