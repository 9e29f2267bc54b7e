"""Where a result is checked: `predict` runs the golden model, and `Expectation` compares.

`run` and the bench's scoreboard both use it.
"""

from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from veclane.io.names import printable
from veclane.isa.command import Command, MemoryBody
from veclane.isa.config import Config
from veclane.isa.faults import FAULT_MEANINGS, Fault
from veclane.isa.footprint import accesses, has_repeats
from veclane.isa.ops import Role, Unit
from veclane.isa.program import FaultRecord, Origin, Program, TensorInfo
from veclane.isa.sparse import PAGE_BYTES, SparseMemory
from veclane.model.machine import Machine

from .result import Outcome
from .source import full_place

_ZEROS = bytes(PAGE_BYTES)


@dataclass(frozen=True)
class Difference:
    message: str
    details: dict[str, object]
    """The same, as values for JSON. It always has ``expected`` and ``actual``."""


@dataclass(frozen=True)
class Expectation:
    """A program, and what the golden model makes of it."""

    program: Program
    outcome: Outcome
    fault_addresses: frozenset[int]
    """What FAULT_ADDRESS may hold: any of the stray addresses, or the first bad index's place."""
    unspecified: dict[str, set[range]]
    """In ``"ub"`` and in ``"gm"``, what a faulting command and later ones may have changed."""
    single_elements: Counter[Unit]
    """The elements that each unit moves one by one, and not in bursts."""

    def difference(self, actual: Outcome) -> Difference | None:
        """The first way in which the lane differs: in its fault, or anywhere in UB or GM."""
        return self._in_fault(actual.fault) or self._in_memories(actual)

    def _in_fault(self, actual: FaultRecord | None) -> Difference | None:
        expected = self.outcome.fault
        if expected and actual and actual.address in self.fault_addresses:
            expected = replace(expected, address=actual.address)
        if actual == expected:
            return None
        model, lane = (
            describe_fault(self.program, fault) if fault else "no fault"
            for fault in (expected, actual)
        )
        title = "the lane and the model fault differently"
        if expected and actual and replace(expected, address=actual.address) == actual:
            title = f"FAULT_ADDRESS is {actual.address:#x}, and the model has {expected.address:#x}"
        message = f"{title}\n  expected {model}\n  actual   {lane}"
        return Difference(message, {"expected": model, "actual": lane})

    def _in_memories(self, actual: Outcome) -> Difference | None:
        for kind, memories in (
            ("ub", _buffers(self.outcome, actual)),
            ("gm", (self.outcome.image.gm, actual.image.gm)),
        ):
            for addresses in _differing_bytes(*memories):
                for place in self.unspecified[kind]:
                    addresses = addresses[(addresses < place.start) | (addresses >= place.stop)]
                if addresses.size:
                    return _describe(self.program, kind, int(addresses[0]), *memories)
        return None


def predict(
    program: Program, config: Config, garbage: bytes, injected: FaultRecord | None = None
) -> Expectation:
    """Run the golden model. ``garbage`` is what all of UB held before the program was put in.

    An ``injected`` fault is one that a bench causes, and that the model cannot know.
    """
    machine = Machine(program.image, config, program.bus_error.place)
    gm, single_elements, fault = machine.state.gm, Counter[Unit](), None
    for command in program.commands[: injected and injected.command]:
        gm.elements_moved = 0
        if fault := machine.step(command):
            break
        if command.axes and not _moves_bursts(command, config):
            single_elements[command.head.opcode.unit] += gm.elements_moved
    fault = fault or injected
    first = fault.command if fault and _has_started(program, fault) else len(program.commands)
    outcome = Outcome(machine.image(), fault, spare_ub=garbage[len(program.image.ub) :])
    addresses, unspecified = frozenset(machine.offenders), _unspecified(program, first)
    return Expectation(program, outcome, addresses, unspecified, single_elements)


def _moves_bursts(command: Command, config: Config) -> bool:
    """It does if its last axis is dense in GM, and no index chooses among that axis's elements."""
    head, last = command.head, len(command.axes) - 1
    index = head.opcode.op.aux
    has_whole_rows = index is None or (index.role is Role.SLICE_INDEX and head.dim != last)
    return has_whole_rows and command.axes[last].stride % (1 << config.address_bits) == 1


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


def _has_started(program: Program, fault: FaultRecord) -> bool:
    """Whether a faulting command had started, so that later ones may have started too."""
    reads_repeats = has_repeats(program.commands[fault.command])
    return fault.cause != Fault.MALFORMED and (fault.cause != Fault.UB_RANGE or reads_repeats)


def _unspecified(program: Program, first: int) -> dict[str, set[range]]:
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
    ub = {range(at, ends[bisect_right(ends, at)]) for at in starts if at < ends[-1]}
    return {"ub": ub, "gm": gm}


def _buffers(expected: Outcome, actual: Outcome) -> tuple[SparseMemory, SparseMemory]:
    """All of UB in each, or nothing if that is the same."""
    memories = SparseMemory(), SparseMemory()
    contents = [outcome.image.ub + outcome.spare_ub for outcome in (expected, actual)]
    for memory, data in zip(memories, contents, strict=True) if contents[0] != contents[1] else ():
        memory.write(0, np.frombuffer(data, np.uint8))
    return memories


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
) -> Difference:
    title = f"{kind.upper()} byte {address:#x}, which is in no tensor, differs from the model"
    dtype, number, element, wrong = np.dtype(np.uint8), None, None, None
    if found := tensor_at(program, kind, address):
        number, tensor = found
        dtype, place, size = tensor.dtype, tensor.place, tensor.dtype.itemsize
        pages = _differing_bytes(expected, actual, place)
        wrong = sum(np.unique(addresses // size).size for addresses in pages)
        address -= address % size
        element = coordinates((address - place.start) // size, tensor.shape)
        title = (
            f"kernel.tensors[{number}], {tensor}, differs from the model in {wrong} of "
            f"{tensor.size} elements, first at {element}"
        )
    model, lane = (
        show_value(memory.read(address, dtype.itemsize).tobytes(), dtype)
        for memory in (expected, actual)
    )
    details = {"memory": kind, "address": address, "tensor": number, "element": element}
    details |= {"wrong_elements": wrong, "expected": model, "actual": lane}
    return Difference(f"{title}\n  expected {model}\n  actual   {lane}", details)
