"""Where the program's pointers lead in the lane's GM, during one launch."""

from bisect import bisect_right
from collections.abc import Mapping

from veclane.isa.command import MemoryBody
from veclane.kernel import GmTensor
from veclane.launch import OutOfBounds, ProgramError, Unsupported

from .arguments import Global

#: No other allocation lies this near to one in the program's memory.
GAP_BYTES = 4 << 20


class GlobalMemory:
    """``allocations`` has the lane's copy of each, by its address in the program."""

    def __init__(self, allocations: Mapping[int, GmTensor]) -> None:
        self.allocations = allocations
        self._starts = sorted(allocations)

    def locate(self, name: str, tensor: Global, reach: range) -> MemoryBody:
        """For a command that touches ``reach``, in bytes from the tensor's first element."""
        if not tensor.pointer:
            raise ProgramError(f"{name} has no buffer: call SetGlobalBuffer with an allocation")
        start = self.owner(name, tensor.pointer)
        allocation, size = self.allocations[start], tensor.dtype.itemsize
        first, last = tensor.offset + reach.start, tensor.offset + reach.stop - 1
        if tensor.size and (first < 0 or last >= tensor.size):
            raise OutOfBounds(
                f"element {(first if first < 0 else last) // size} is outside {name}, to which "
                f"SetGlobalBuffer gave {tensor.size // size} elements"
            )
        base = tensor.pointer - start
        if base + first < 0 or base + last >= allocation.size:
            raise OutOfBounds(
                f"{name} reaches byte {base + (first if base + first < 0 else last)} "
                f"of an allocation of {allocation.size} bytes"
            )
        if (base + tensor.offset) % size:
            raise Unsupported(f"{name} is not aligned to its {size}-byte elements")
        return MemoryBody(
            pointer=allocation.address + base + tensor.offset,
            allocation_start=allocation.allocation.start,
            allocation_end=allocation.allocation.stop,
        )

    def owner(self, name: str, pointer: int) -> int:
        """The allocation that a pointer is in, or has strayed from."""
        if following := bisect_right(self._starts, pointer + GAP_BYTES // 2):
            start = self._starts[following - 1]
            if pointer < start + self.allocations[start].size + GAP_BYTES // 2:
                return start
        raise OutOfBounds(
            f"{name} is not in GM: its memory must come from GmAlloc or aclrtMalloc, "
            "and must not have been freed"
        )
