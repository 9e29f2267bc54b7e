"""Whether a configuration has the buffer, the address bits and the ops that a program needs."""

import numpy as np

from .command import Axis, Command, Dialect, Head, MemoryBody
from .config import Config
from .ops import Role, Slot
from .program import Program
from .types import DType, Family

#: The widest address that a lane can be built with.
MAX_ADDRESS_BITS = 63


def require_fit(program: Program, config: Config) -> None:
    """Raise `ValueError`, with the cause, unless the program can run on ``config``."""
    if (ub_end := len(program.image.ub)) > config.ub_bytes:
        raise ValueError(
            f"the kernel needs {ub_end} bytes of UB, but the configuration has ub_bytes="
            f"{config.ub_bytes}: build it with Kernel(ub_bytes={config.ub_bytes})"
        )
    available = f"the configuration has address_bits={config.address_bits}"
    if (bits := program.gm_end.bit_length()) > config.address_bits:
        raise ValueError(f"the kernel's GM tensors need {bits} address bits, but {available}")
    for command, origin in zip(program.commands, program.origins, strict=True):
        call = f"{origin.op} at {origin.file}:{origin.line}"
        if command.head.needs_arithmetic and not config.arithmetic:
            if reduction := command.head.reduction:
                call += f", with reduce={reduction.name.lower()!r},"
            raise ValueError(
                f"{call} needs a lane with arithmetic, but the configuration has arithmetic=False"
            )
        if address_bits(command) > config.address_bits:
            raise ValueError(f"{describe_overflow(call, command)}, but {available}")


def address_bits(command: Command) -> int:
    """The fewest address bits with which no element can wrap around into the allocation.

    The lane computes an address modulo ``2 ** address_bits`` before it checks the range. An
    address that lies outside the allocation by less than that still faults, as it should.
    """
    body = command.body
    if not isinstance(body, MemoryBody):
        return 0
    needs = [body.allocation_end]
    if reach := _reach(command.head, body, command.axes):
        lowest, highest = reach
        needs += [highest - body.allocation_start, body.allocation_end - 1 - lowest]
    return max(needs).bit_length()


def describe_overflow(call: str, command: Command) -> str:
    """The start of the message for a command that needs too many address bits."""
    assert isinstance(command.body, MemoryBody)
    strides = tuple(axis.stride for axis in command.axes)
    starts = tuple(axis.start for axis in command.axes)
    return (
        f"{call} has strides {strides}, start_offset={starts} and "
        f"index_boundary={command.body.boundary}, which could overflow the address width: "
        f"they need {address_bits(command)} bits"
    )


def _reach(head: Head, body: MemoryBody, axes: tuple[Axis, ...]) -> tuple[int, int] | None:
    """The lowest and highest exact address of an active, in-bounds element, if there can be one."""
    lowest = highest = body.pointer
    for number, axis in enumerate(axes):
        coordinates = range(axis.start, min(axis.start + axis.size, axis.end))
        if coordinates and number == head.dim and head.opcode.is_indexed:
            coordinates = _indexed_coordinates(head, body.boundary, axis.start)
        if not coordinates:
            return None
        step = axis.stride * head.dtype.itemsize
        ends = coordinates[0] * step, coordinates[-1] * step
        lowest += min(ends)
        highest += max(ends)
    return lowest, highest


def _indexed_coordinates(head: Head, boundary: int, start: int) -> range:
    is_device = head.dialect is Dialect.DEVICE
    wraps = is_device and head.aux_dtype.family is Family.SIGNED
    count = boundary if wraps else min(boundary, _index_values(head.aux_dtype))
    adds_start = not is_device and head.opcode.role(Slot.AUX) is Role.ELEMENT_INDEX
    return range(start, start + count) if adds_start else range(count)


def _index_values(dtype: DType) -> int:
    """How many values that are not negative an index can take. Other types are malformed."""
    return np.iinfo(dtype.numpy).max + 1 if dtype.is_integer else 0
