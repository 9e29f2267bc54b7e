"""The AXI4-Lite register map. Every register is 32 bits wide."""

from dataclasses import dataclass, fields
from enum import IntFlag
from typing import Literal

from .config import Config

ADDRESS_BITS = 12
REGISTER_BITS = 32
#: "VLN", then the version of the command encoding and of this map.
IDENTITY = int.from_bytes(b"VLN\x01", "big")
#: The command queue holds this many records.
QUEUE_RECORDS = 64
#: A push that waits this many cycles in a row, in which nothing else moves, aborts the lane.
PUSH_TIMEOUT = 1 << 16
#: A ring's size is a power of two between these. The least holds the longest command.
MIN_RING_BYTES, MAX_RING_BYTES = 1 << 8, 1 << 20
#: RING_HEAD and RING_TAIL count bytes modulo this, so a full ring differs from an empty one.
RING_COUNT_MODULUS = 2 * MAX_RING_BYTES


class Status(IntFlag):
    """The bits of STATUS."""

    BUSY = 1 << 0
    """A command has been accepted and has not completed."""
    FAULT = 1 << 1
    """The lane has stopped at a fault. This bit drives ``irq``."""
    VECTOR = 1 << 2
    """The vector unit is running a command."""
    READER = 1 << 3
    """The reader is running a command."""
    WRITER = 1 << 4
    """The writer is running a command."""
    HAZARD = 1 << 5
    """The next command is waiting for an earlier one whose ranges it overlaps."""
    PARTIAL = 1 << 6
    """The lane is waiting for the rest of a command."""
    DONE = 1 << 7
    """With MODE.DONE_IRQ, the lane has gone idle with no fault. This bit drives ``irq`` too."""


class Control(IntFlag):
    """The bits of CONTROL."""

    CLEAR_FAULT = 1 << 0
    """Leave the fault state and number commands from 0 again. Ignored unless FAULT is set."""
    CLEAR_COUNTERS = 1 << 1
    """Set every counter to 0."""
    CLEAR_DONE = 1 << 2
    """Clear STATUS.DONE. The next command clears it too."""
    ABORT = 1 << 3
    """Start no more commands, and stop with the fault ABORTED once the running ones have ended."""


class Mode(IntFlag):
    """The bits of MODE."""

    DONE_IRQ = 1 << 0
    """Set STATUS.DONE when the last command completes."""
    NO_WAIT = 1 << 1
    """A push that would wait for room gets SLVERR at once, and does nothing."""


@dataclass(frozen=True)
class Attribute:
    """A field of AXI_ATTRIBUTES."""

    offset: int
    width: int
    reset: int


#: Each port of ``m_axi`` that AXI_ATTRIBUTES drives. After reset, accesses are unprivileged and
#: non-secure, to normal memory that is not bufferable.
ATTRIBUTES = {
    "arcache": Attribute(0, 4, 0b0010),
    "awcache": Attribute(4, 4, 0b0010),
    "arprot": Attribute(8, 3, 0b010),
    "awprot": Attribute(12, 3, 0b010),
}


class Features(IntFlag):
    """The bits of FEATURES."""

    CHECK_INDEX = 1 << 0
    """The lane has ``check_index`` and the INDEX_RANGE fault."""
    BOOL = 1 << 1
    """The lane has the type BOOL."""
    KEEP_LINES = 1 << 2
    """The lane has ``keep_lines``."""
    IOTA = 1 << 3
    """The lane has the op IOTA."""
    ARITHMETIC = 1 << 4
    """The lane has ``reduce``, and the ops ELEMENTWISE and CAST."""
    RING = 1 << 5
    """The lane has the RING registers."""
    MODE = 1 << 6
    """The lane has MODE, STATUS.DONE and QUEUE_ROOM."""
    ABORT = 1 << 7
    """The lane has ABORT, and a push cannot wait for ever."""
    AXI_ATTRIBUTES = 1 << 8
    """The lane has AXI_ATTRIBUTES."""


def features(config: Config) -> Features:
    """What FEATURES holds."""
    return ~Features(0) if config.arithmetic else ~Features.ARITHMETIC


@dataclass(frozen=True)
class Register:
    offset: int
    access: Literal["r", "w"]
    doc: str
    needs_idle: bool = False
    """Whether a write gets SLVERR, and does nothing, while STATUS.BUSY is set."""


#: Each cycle of ``cycles`` counts in exactly one of these: the first that applies.
CYCLE_CLASSES = {
    "working": "Cycles in which a unit moved data.",
    "stall_bank": "Cycles lost to a bank conflict, in the buffer or the write combiner.",
    "stall_queue": "Cycles lost to the limit on transactions in flight.",
    "stall_memory": "Cycles spent waiting for the bus or for the memory behind it.",
    "stall_hazard": "Other cycles in which the next command waited for an earlier one.",
    "stall_setup": "The remaining cycles: decoding commands, and filling and draining pipelines.",
}

#: Counters run while STATUS.BUSY is set, and wrap at 2^32.
COUNTERS = {
    "cycles": "Cycles in which the lane was busy.",
    "commands": "Commands completed.",
    **CYCLE_CLASSES,
    "read_hits": "Elements read one by one that needed no beat of their own.",
    "read_misses": "Elements read one by one that needed a beat.",
    "write_hits": "Elements written one by one that joined an open line.",
    "write_misses": "Elements written one by one that opened a line.",
    "read_beats": "Beats on the read data channel.",
    "write_beats": "Beats on the write data channel.",
}


def config_register(field: str) -> str:
    return f"CONFIG_{field.upper()}"


def counter_register(counter: str) -> str:
    return f"COUNT_{counter.upper()}"


REGISTERS = {
    "ID": Register(0x00, "r", f"Always {IDENTITY:#010x}."),
    "STATUS": Register(0x04, "r", "What the lane is doing."),
    "CONTROL": Register(0x08, "w", "Each bit written as 1 acts once."),
    "FEATURES": Register(0x0C, "r", "What the lane can do. Release 0.1 answers SLVERR."),
    "FAULT_CAUSE": Register(0x10, "r", "Cause of the earliest faulting command."),
    "FAULT_COMMAND": Register(0x14, "r", "Its number, from 0 at reset or the last CLEAR_FAULT."),
    "FAULT_ADDRESS_LOW": Register(
        0x18, "r", "The offending address for GM_RANGE, or index position for INDEX_RANGE."
    ),
    "FAULT_ADDRESS_HIGH": Register(0x1C, "r", "Its bits from 32 up."),
    "COMMAND_DATA": Register(0x20, "w", "Pushes the next four bytes of a command."),
    "COMMAND_LAST": Register(0x24, "w", "Pushes the last four bytes of a command."),
    "QUEUE_ROOM": Register(0x28, "r", "Records that can be pushed without waiting."),
    "MODE": Register(0x2C, "w", "Options, all off after reset."),
    "AXI_ATTRIBUTES": Register(0x30, "w", "`AxCACHE` and `AxPROT` of `m_axi`.", needs_idle=True),
    **{
        config_register(field.name): Register(0x40 + 4 * n, "r", f"`Config.{field.name}`.")
        for n, field in enumerate(fields(Config))
    },
    **{
        counter_register(name): Register(0x80 + 4 * n, "r", doc)
        for n, (name, doc) in enumerate(COUNTERS.items())
    },
    "RING_BASE_LOW": Register(
        0xE0, "w", "The ring's GM address, a multiple of its size.", needs_idle=True
    ),
    "RING_BASE_HIGH": Register(0xE4, "w", "Its bits from 32 up.", needs_idle=True),
    "RING_MASK": Register(
        0xE8, "w", "Its size in bytes minus 1, or 0 for no ring. Empties it.", needs_idle=True
    ),
    "RING_TAIL": Register(0xEC, "w", "The doorbell: bytes put in the ring since it was emptied."),
    "RING_HEAD": Register(0xF0, "r", "Bytes fetched from the ring since it was emptied."),
}
