"""Comparing what the hardware left with what the golden model left, and saying how they differ."""

from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from veclane.isa.command import MemoryBody
from veclane.isa.faults import FAULT_MEANINGS, Fault
from veclane.isa.footprint import accesses, has_repeats
from veclane.isa.ops import Unit
from veclane.isa.program import FaultRecord, Origin, Program, TensorInfo
from veclane.isa.sparse import PAGE_BYTES, SparseMemory

from .result import Outcome
from .source import full_place, printable

_ZEROS = bytes(PAGE_BYTES)


def with_guards(program: Program, garbage: bytes) -> Program:
    """The program with garbage between its UB tensors, so that a stray write of zeros shows."""
    ub = bytearray(garbage[: len(program.image.ub)])
    for tensor in program.tensors:
        if tensor.memory == "ub":
            place = slice(tensor.place.start, tensor.place.stop)
            ub[place] = program.image.ub[place]
    return replace(program, image=replace(program.image, ub=bytes(ub)))


def describe_origin(origin: Origin) -> str:
    return f"{printable(origin.op)} at {full_place(origin)}"


def describe_fault(program: Program, fault: FaultRecord) -> str:
    text = (
        f"{fault.cause.name} in {describe_origin(program.origins[fault.command])} "
        f"(command {fault.command}): {FAULT_MEANINGS[fault.cause]}"
    )
    body = program.commands[fault.command].body
    if fault.cause is Fault.GM_RANGE and isinstance(body, MemoryBody):
        text += (
            f": address {fault.address:#x} is not within "
            f"[{body.allocation_start:#x}, {body.allocation_end:#x})"
        )
    return text


def find_difference(program: Program, expected: Outcome, actual: Outcome) -> str | None:
    """The first way in which two outcomes differ, in words."""
    if _which(expected.fault) != _which(actual.fault):
        model, lane = (
            describe_fault(program, fault) if fault else "no fault"
            for fault in (expected.fault, actual.fault)
        )
        return f"the lane and the model fault differently\n  expected {model}\n  actual   {lane}"

    fault = expected.fault
    first_open = fault.command if fault and _has_started(program, fault) else len(program.commands)
    open_ub, open_gm = _unspecified(program, first_open)
    for kind, unspecified, memories in (
        ("ub", open_ub, (_buffer(expected), _buffer(actual))),
        ("gm", open_gm, (expected.image.gm, actual.image.gm)),
    ):
        for addresses in _differing_bytes(*memories):
            for place in unspecified:
                addresses = addresses[(addresses < place.start) | (addresses >= place.stop)]
            if addresses.size:
                return _describe(program, kind, int(addresses[0]), *memories)
    return None


def _which(fault: FaultRecord | None) -> tuple[int, int] | None:
    """The address is left out: of several offending elements, the lane may name any."""
    return None if fault is None else (fault.cause, fault.command)


def _has_started(program: Program, fault: FaultRecord) -> bool:
    """Whether a faulting command had started, so that later ones may have started too."""
    reads_repeats = has_repeats(program.commands[fault.command])
    return fault.cause != Fault.MALFORMED and (fault.cause != Fault.UB_RANGE or reads_repeats)


def _unspecified(program: Program, first: int) -> tuple[set[range], set[range]]:
    """The bytes of UB, and of GM, that the commands from ``first`` on may have changed."""
    places = [tensor.place for tensor in program.tensors if tensor.memory == "ub"]
    edges = {edge for place in places for edge in (place.start, place.stop)}
    ends = sorted({*edges, len(program.image.ub)})
    starts, gm = set(), set()
    for command in program.commands[first:]:
        head, body = command.head, command.body
        if isinstance(body, MemoryBody) and head.opcode.unit is Unit.WRITER:
            gm.add(range(body.allocation_start, body.allocation_end))
        starts |= {access.word for access in accesses(command).values() if access.slot.is_written}
    return {range(at, ends[bisect_right(ends, at)]) for at in starts if at < ends[-1]}, gm


def _buffer(outcome: Outcome) -> SparseMemory:
    memory = SparseMemory()
    memory.write(0, np.frombuffer(outcome.image.ub + outcome.spare_ub, np.uint8))
    return memory


def _differing_bytes(
    expected: SparseMemory, actual: SparseMemory, within: range | None = None
) -> Iterator[np.ndarray]:
    """Their addresses, a page at a time and in order."""
    for number in sorted(expected.pages.keys() | actual.pages.keys()):
        one, other = expected.pages.get(number, _ZEROS), actual.pages.get(number, _ZEROS)
        if one != other:
            offsets = np.flatnonzero(np.frombuffer(one, np.uint8) != np.frombuffer(other, np.uint8))
            addresses = number * PAGE_BYTES + offsets
            if within is not None:
                addresses = addresses[(addresses >= within.start) & (addresses < within.stop)]
            yield addresses


def tensor_at(program: Program, memory: str, address: int) -> tuple[int, TensorInfo] | None:
    """The tensor of that memory that has a byte, and its place in ``kernel.tensors``."""
    for number, tensor in enumerate(program.tensors):
        if tensor.memory == memory and address in tensor.place:
            return number, tensor
    return None


def coordinates(position: int, shape: tuple[int, ...]) -> list[int]:
    return list(map(int, np.unravel_index(position, shape)))


def show_value(data: bytes, dtype: np.dtype) -> str:
    return f"{np.frombuffer(data, dtype)[0]!s} (bits 0x{data[::-1].hex()})"


def _describe(
    program: Program, kind: str, address: int, expected: SparseMemory, actual: SparseMemory
) -> str:
    if not (found := tensor_at(program, kind, address)):
        title = f"{kind.upper()} byte {address:#x}, which is in no tensor, differs from the model"
        return title + _values(address, np.dtype(np.uint8), expected, actual)
    number, tensor = found
    size, place = tensor.dtype.itemsize, tensor.place
    wrong = sum(
        np.unique(addresses // size).size for addresses in _differing_bytes(expected, actual, place)
    )
    first = coordinates((address - place.start) // size, tensor.shape)
    title = (
        f"kernel.tensors[{number}], {tensor}, differs from the model in {wrong} of "
        f"{tensor.size} elements, first at {first}"
    )
    return title + _values(address - address % size, tensor.dtype, expected, actual)


def _values(address: int, dtype: np.dtype, expected: SparseMemory, actual: SparseMemory) -> str:
    return "".join(
        f"\n  {label} {show_value(memory.read(address, dtype.itemsize).tobytes(), dtype)}"
        for label, memory in (("expected", expected), ("actual  ", actual))
    )
