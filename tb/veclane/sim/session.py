"""A simulated lane that is out of reset, and runs one program after another."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from veclane.isa.command import Axis, Command, Head, MemoryBody, VectorBody
from veclane.isa.config import Config, command_bus_bytes, ram_bytes, ram_count
from veclane.isa.ops import Opcode, Source
from veclane.isa.program import BusError, FaultRecord, Image, Program
from veclane.isa.record import WORD_BITS
from veclane.isa.sparse import SparseMemory
from veclane.toolchain import cache

from . import icarus, protocol, verilator
from .design import Design
from .errors import SimulationError
from .host import Host
from .memory import Memory
from .progress import progress_bar
from .result import Outcome
from .waves import Window, waves_kept, with_tally

SIMULATORS = {"icarus": icarus.launch, "verilator": verilator.launch}

_ONES = (1 << WORD_BITS) - 1
_RESET_MASK = Command(Head(opcode=Opcode.SET_MASK), VectorBody(mask_low=_ONES, mask_high=_ONES))


def garbage(config: Config, memory: Memory) -> bytes:
    """What the buffer holds wherever no tensor is."""
    return np.random.default_rng(memory.seed).bytes(config.ub_bytes)


class Session:
    """See `simulate`."""

    def __init__(
        self, ask: protocol.Ask, host: Host, folder: Path, memory: Memory, *, backdoor: bool
    ) -> None:
        self.logs: dict[str, str] = {}
        """Once the session has ended, the simulator's and the watchers' logs, by stem."""
        self._ask, self._host, self._folder, self._backdoor = ask, host, folder, backdoor
        self._config = host.config
        self._garbage = garbage(host.config, memory)
        self._next_number = 0
        self._is_used = False
        ask("start", max(memory.latency, 1), int(memory.stall * 2**32), memory.seed)
        self._host.require_config()

    def run(self, program: Program, *, pushed: bool = False, label: str | None = None) -> Outcome:
        """Run a program from its own memories, with no fault pending and the counters at 0.

        Its commands go on the stream, or are ``pushed`` through the registers. With a ``label``,
        a long run shows a progress bar.
        """
        commands, used = program.commands, len(program.image.ub)
        if self._is_used:
            self._chore(_RESET_MASK)
        self._fill(program.image.ub + self._garbage[used:])
        self._load(program.image.gm, program.bus_error)
        if self._is_used:
            self._host.clear()

        with progress_bar(label, len(commands)) as show:
            seen, fault = self._execute(commands, show, pushed=pushed)
        counters, gm = self._host.counters(), self._save()
        ub = self._dump()
        observed = {"read_beats": seen.read_beats, "write_beats": seen.write_beats}
        if not pushed:
            observed["cycles"] = seen.last_transfer - seen.first_command
        return Outcome(Image(ub[:used], gm), fault, counters, observed, spare_ub=ub[used:])

    def _execute(
        self, commands: Sequence[Command], show: Callable[[protocol.Activity], None], pushed: bool
    ) -> tuple[protocol.Activity, FaultRecord | None]:
        packets = [command.encode() for command in commands]
        streamed = [] if pushed else packets
        beat_bytes = command_bus_bytes(self._config)
        protocol.write_commands(self._folder / protocol.COMMANDS_FILE, streamed, beat_bytes)
        self._ask("send")
        for packet in packets if pushed else ():
            self._host.push(packet)
        seen = self._host.wait(commands, len(streamed), show)
        numbers = range(self._next_number, self._next_number + len(commands))
        fault = self._host.fault(numbers)
        self._next_number, self._is_used = 0 if fault else numbers.stop, True
        return seen, fault

    def _chore(self, command: Command) -> None:
        """Run a command of the bench's own."""
        self._host.clear()
        if fault := self._execute([command], lambda _: None, pushed=False)[1]:
            op = command.head.opcode.name
            raise SimulationError(f"the bench's own {op} faulted with {fault.cause.name}")

    def _load(self, gm: SparseMemory, error: BusError) -> None:
        protocol.write_pages(self._folder / protocol.GM_FILE, gm)
        self._ask("load", error.place.start, error.place.stop, error.response)

    def _save(self) -> SparseMemory:
        self._ask("save")
        return protocol.read_pages(self._folder / protocol.GM_FILE)

    def _fill(self, ub: bytes) -> None:
        if self._backdoor:
            (self._folder / protocol.UB_FILE).write_bytes(ub)
            self._ask("fill", ram_count(self._config), ram_bytes(self._config))
            return
        gm = SparseMemory()
        gm.write(0, np.frombuffer(ub, np.uint8))
        self._load(gm, BusError())
        self._chore(whole_buffer(Opcode.LOAD, len(ub)))

    def _dump(self) -> bytes:
        if self._backdoor:
            self._ask("dump")
            return (self._folder / protocol.UB_FILE).read_bytes()
        self._load(SparseMemory(), BusError())
        self._chore(whole_buffer(Opcode.STORE, self._config.ub_bytes))
        return self._save().read(0, self._config.ub_bytes).tobytes()


@contextmanager
def simulate(
    design: Design,
    *,
    backend: str,
    config: Config,
    memory: Memory,
    waves: str | os.PathLike[str] | None = None,
    window: Window | None = None,
) -> Iterator[Session]:
    """Build a design if need be, start it under the bus monitor, and reset it.

    With a ``window``, the ``waves`` hold only the cycles from its first to its last.
    """
    with cache.scratch() as folder, waves_kept(waves, folder, window) as recording:
        watched = design.monitored(config)
        launch = SIMULATORS[backend](with_tally(watched) if recording else watched, recording)
        with protocol.connect(launch, folder) as ask:
            host = Host(ask, config, launch.cycles_a_request)
            session = Session(ask, host, folder, memory, backdoor=design.backdoor)
            yield session
        session.logs = {log.stem: log.read_text(errors="replace") for log in folder.glob("*.log")}


def whole_buffer(opcode: Opcode, size: int) -> Command:
    """A LOAD or a STORE of UB's first ``size`` bytes, at GM's address 0."""
    head = Head(opcode=opcode, rank=1, src1_kind=Source.IMMEDIATE)
    return Command(head, MemoryBody(allocation_end=size), (Axis(size=size, stride=1, end=size),))
