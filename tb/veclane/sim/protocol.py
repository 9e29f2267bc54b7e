"""How this process drives a bench, which runs in the simulator's process.

A bench knows the buses and nothing of what a run means, so that both simulators share all
the rest. It reads a line from its standard input, a name and integers, and answers
``ok INTEGERS`` or ``error CYCLE MESSAGE``. It stops at the end of its input.

``start LATENCY THRESHOLD SEED``
    Resets the lane. A channel pauses when its 32-bit draw is below the threshold.
``fill RAMS ROW_BYTES``, ``dump``
    Fills UB from its file through the back door, and writes it back.
``load START STOP RESPONSE``, ``save``
    Replaces GM with its file, and writes it back. From START to STOP, it answers with an error.
``send``
    Starts to offer the commands of their file, and to count an `Activity` afresh.
``advance CYCLES PATIENCE``
    Runs that many cycles, or until that many in a row were quiet. Answers an `Activity`.
``read OFFSET``
    Reads a register through AXI4-Lite. Answers its value and the response code.
``write OFFSET VALUE``
    Queues a write to a register, which takes place as the cycles advance.
"""

import os
import subprocess
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from veclane.isa.sparse import PAGE_BYTES, SparseMemory
from veclane.toolchain import process

from . import monitor
from .errors import SimulationError

#: Names the file descriptor for answers, which leaves standard output to the simulator.
REPLY_SETTING = "VECLANE_REPLY_FD"

UB_FILE = Path("ub.bin")
GM_FILE = Path("gm.bin")
COMMANDS_FILE = Path("commands.bin")
#: Verilator's line and toggle counts, in a build that has them.
COVERAGE_FILE = Path("coverage.log")
#: The first instant of Verilator's FST waves, as a whole file.
OUTLINE_FILE = Path("outline.fst")

PERIOD_NS = 10
RESET_CYCLES = 4
REGISTER_PATIENCE = 1000
#: A simulator that is killed loses at most this many cycles of its waves.
FLUSH_CYCLES = 4096

#: The outputs whose levels an `Activity` holds.
WATCHED = (
    "irq",
    "s_axis_cmd_tready",
    "m_axi_arvalid",
    "m_axi_rready",
    "m_axi_awvalid",
    "m_axi_wvalid",
    "m_axi_bready",
)

_PAGE_NUMBER_BYTES = 8


def edge_time(cycle: int) -> int:
    """When the clock rises at the end of a cycle, in ns. Cycle 1 is the first after the reset."""
    return (RESET_CYCLES + cycle) * PERIOD_NS - PERIOD_NS // 2


class Activity(NamedTuple):
    """What the bench has seen at the ports. Cycles are numbered from the end of reset."""

    cycle: int
    quiet: int
    """The latest cycles in a row with no transfer, and with the memory owing the lane nothing."""
    effort: int
    """All cycles but those spent only in waiting for the memory."""
    commands_sent: int
    first_command: int
    last_transfer: int
    open_reads: int
    open_writes: int
    beats_without_address: int
    open_register_writes: int
    read_beats: int
    write_beats: int
    levels: int

    def level(self, port: str) -> int:
        return self.levels >> WATCHED.index(port) & 1


@dataclass(frozen=True)
class Launch:
    """How to start a bench in a folder that holds its files."""

    arguments: process.Arguments
    environment: Mapping[str, str]
    cycles_a_request: int
    """Enough to make a request's own cost vanish, and few enough to take about a second."""


#: Sends a request, and returns the numbers of its answer.
Ask = Callable[..., list[int]]


@contextmanager
def connect(launch: Launch, folder: Path) -> Iterator[Ask]:
    """Start a bench. After a `SimulationError` too, it gets to finish its waveform."""
    log_path = folder / "simulator.log"
    reader, writer = os.pipe()
    with (
        open(reader, errors="replace") as replies,
        open(writer, "wb") as their_end,
        log_path.open("wb") as log,
        process.spawn(
            launch.arguments,
            cwd=folder,
            env={**launch.environment, REPLY_SETTING: str(writer)},
            pass_fds=[writer],
            bufsize=0,
            stdin=subprocess.PIPE,
            stdout=log,
            stderr=log,
        ) as child,
    ):
        their_end.close()
        requests = child.stdin
        assert requests is not None

        def finish() -> str:
            """Let the bench end, and return its output. A broken bus rule explains any error."""
            requests.close()
            child.wait()
            output = log_path.read_text(errors="replace")
            monitor.require_silence(output)
            return process.tail(output)

        def ask(name: str, *numbers: int) -> list[int]:
            if requests.closed:
                raise SimulationError("the simulator has ended, after an earlier error")
            with suppress(BrokenPipeError):
                requests.write(" ".join([name, *map(str, numbers)]).encode() + b"\n")
            match replies.readline().split():
                case ["ok", *answer]:
                    return [int(number) for number in answer]
                case ["error", cycle, *message]:
                    finish()
                    raise SimulationError(f"in cycle {cycle}, {' '.join(message)}")
            output = finish()
            status = child.returncode
            raise SimulationError(f"the simulator ended early, with status {status}:\n{output}")

        with requests:
            try:
                yield ask
            except SimulationError:
                requests.close()
                child.wait()
                raise
            if not requests.closed:
                finish()


def write_commands(path: Path, packets: Iterable[bytes], beat_bytes: int) -> None:
    """Each beat is one byte of ``tlast``, then ``tdata``."""
    with path.open("wb") as file:
        for packet in packets:
            for end in range(beat_bytes, len(packet) + 1, beat_bytes):
                file.write(bytes([end == len(packet)]) + packet[end - beat_bytes : end])


def write_pages(path: Path, memory: SparseMemory) -> None:
    """Each page is its little-endian number, then its bytes."""
    with path.open("wb") as file:
        for number, page in memory.pages.items():
            file.write(number.to_bytes(_PAGE_NUMBER_BYTES, "little") + page)


def read_pages(path: Path) -> SparseMemory:
    memory = SparseMemory()
    with path.open("rb") as file:
        while number := file.read(_PAGE_NUMBER_BYTES):
            memory.pages[int.from_bytes(number, "little")] = bytearray(file.read(PAGE_BYTES))
    return memory
