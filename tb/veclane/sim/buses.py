"""What the driver needs of whatever is on the other side of the lane's three buses.

That is either the harness, with its timed memory, or cocotbext-axi's bus models.
"""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

from veclane.isa.config import Config
from veclane.isa.program import BusError
from veclane.isa.sparse import SparseMemory

#: The cycles that the lane may take to answer a read of a register.
REGISTER_TIMEOUT = 1000

#: The ports whose levels an `Activity` holds.
WATCHED = (
    "irq",
    "s_axis_cmd_tready",
    *(f"m_axi_{name}{end}" for name in ("ar", "r", "aw", "w", "b") for end in ("valid", "ready")),
)
#: The fields of an `Activity` that count a run's traffic.
TRAFFIC = (
    "read_beats",
    "write_beats",
    "dram_reads",
    "dram_writes",
    "dram_accesses",
    "dram_row_hits",
)


class Activity(NamedTuple):
    """What the ports have shown since commands were last sent. Cycles count from the reset."""

    cycle: int
    idle_cycles: int
    """The latest cycles in a row with no transfer, in which the lane was not kept waiting.
    A read of a register does not count as a transfer."""
    active_cycles: int
    """All cycles but those that the lane spent only in waiting for the other side."""
    commands_left: int
    first_command: int
    """The cycle of the first beat on the stream, or 0."""
    last_transfer: int
    open_reads: int
    open_writes: int
    beats_without_address: int
    open_register_writes: int
    register_write_error: int
    """The AXI response, if a write to a register has failed since writes were last posted."""
    read_beats: int
    write_beats: int
    levels: int
    last_polled: int = 0
    """The cycle that began the latest read in which `Buses.poll` found a bit set, or 0."""
    dram_reads: int = 0
    dram_writes: int = 0
    """The bursts that a DRAM's controller has queued."""
    dram_accesses: int = 0
    dram_row_hits: int = 0
    """Those that the DRAM has served, and those of them that were not their row's first."""

    def level(self, port: str) -> int:
        return self.levels >> WATCHED.index(port) & 1


class Backdoor(Protocol):
    """All of UB, through the design's hierarchy and in no simulated time."""

    def fill(self, contents: bytes) -> None: ...
    def read(self) -> bytes: ...


class Buses(Protocol):
    streams_without_gaps: bool

    def send(self, packets: Sequence[bytes]) -> None:
        """Start to offer commands on the stream, and to count an `Activity` afresh."""

    def post_writes(self, writes: Sequence[tuple[int, int]]) -> None:
        """Start to write values to registers, by offset and one at a time."""

    async def read(self, offset: int) -> tuple[int, int] | None:
        """A register's value and the AXI response, or None after `REGISTER_TIMEOUT`."""

    async def poll(self, offset: int, mask: int, cycles: int) -> tuple[int, int] | None:
        """Once all is sent, `read` after each idle cycle, until no bit of ``mask`` is set.

        It ends early at an error, or after about that many cycles. Returns the last read's answer.
        If there was no read, the value is ``mask``.
        """

    async def advance(self, cycles: int, idle_limit: int) -> None:
        """Let that many cycles pass, or fewer if ``idle_limit`` of them in a row are idle."""

    def activity(self) -> Activity: ...
    def load_gm(self, gm: SparseMemory, error: BusError) -> None: ...
    def read_gm(self) -> SparseMemory: ...

    def backdoor(self, config: Config) -> Backdoor | None:
        """None unless the design has the arrays ``buffer.ram_N.mem``, in the generated shape."""
