"""Why the lane stops."""

from enum import IntEnum


class Fault(IntEnum):
    """The value of the FAULT_CAUSE register."""

    NONE = 0
    MALFORMED = 1
    UB_RANGE = 2
    GM_RANGE = 3
    BUS_READ = 4
    BUS_WRITE = 5
    INDEX_RANGE = 6
    ABORTED = 7

    @property
    def has_address(self) -> bool:
        """Whether the FAULT_ADDRESS registers say more about it."""
        return self in (Fault.GM_RANGE, Fault.INDEX_RANGE)


FAULT_MEANINGS = {
    Fault.NONE: "no fault",
    Fault.MALFORMED: "the command is malformed",
    Fault.UB_RANGE: "an operand reaches past the end of the unified buffer",
    Fault.GM_RANGE: "an active, in-bounds element lies outside the GM allocation",
    Fault.BUS_READ: "a read, of data or of the command itself, got an AXI error response",
    Fault.BUS_WRITE: "a write got an AXI error response",
    Fault.INDEX_RANGE: "an active index is out of bounds, in a command that checks its indices",
    Fault.ABORTED: "ABORT was written, or a push timed out, before this command started",
}
