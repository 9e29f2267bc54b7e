"""Making a failing kernel small: fewer commands, then smaller ones, then fewer tensors."""

from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from copy import copy
from dataclasses import replace

from veclane.isa.command import Command, Form, MemoryBody, Opcode, VectorBody
from veclane.isa.program import Origin
from veclane.isa.sparse import PAGE_BYTES, SparseMemory
from veclane.kernel import Kernel
from veclane.kernel.kernel import recording_of
from veclane.kernel.tensor import GmTensor, UbTensor

Step = tuple[Command, Origin]

#: Bounds the time spent on one failure.
_MOST_RUNS = 150


def shrink(kernel: Kernel, fails: Callable[[Kernel], bool]) -> Kernel:
    """A kernel on which ``fails`` holds too. Each command keeps its origin and its addresses."""
    recording, runs = recording_of(kernel), iter(range(_MOST_RUNS))

    def still_fails(steps: Sequence[Step]) -> bool:
        return next(runs, None) is not None and fails(_with_steps(kernel, steps))

    steps = list(zip(recording.commands, recording.origins, strict=True))
    steps = steps[: bisect_left(range(len(steps)), True, key=lambda n: still_fails(steps[:n]))]
    steps = _fewer(steps, still_fails)
    for n, (_, origin) in enumerate(steps):
        while smaller := next(
            (
                half
                for half in _halves(steps[n][0])
                if still_fails([*steps[:n], (half, origin), *steps[n + 1 :]])
            ),
            None,
        ):
            steps[n] = smaller, origin
    small = _with_steps(kernel, steps)
    return bare if fails(bare := _without_unused(small)) else small


def _fewer(steps: list[Step], still_fails: Callable[[Sequence[Step]], bool]) -> list[Step]:
    """Leave out ever shorter runs of commands. The last one is known to matter."""
    length = len(steps) - 1
    while length > 0:
        start = 0
        while start < len(steps) - 1:
            rest = steps[:start] + steps[min(start + length, len(steps) - 1) :]
            if still_fails(rest):
                steps = rest
            else:
                start += length
        length = min(length // 2, len(steps) - 1)
    return steps


def _halves(command: Command) -> Iterator[Command]:
    """The command with one of its lengths halved."""
    body, head = command.body, command.head
    if isinstance(body, VectorBody):
        repeats = head.opcode is Opcode.COMPARES and head.form is not Form.COUNT
        if body.rows > 1 and (repeats or head.opcode is Opcode.SELECT):
            yield replace(command, body=replace(body, rows=body.rows // 2))
        if body.count > 1 and not repeats:
            yield replace(command, body=replace(body, count=body.count // 2))
    for n, axis in enumerate(command.axes):
        if axis.size > 1:
            half = replace(axis, size=axis.size // 2)
            yield replace(command, axes=(*command.axes[:n], half, *command.axes[n + 1 :]))


def _with_steps(kernel: Kernel, steps: Sequence[Step]) -> Kernel:
    other = Kernel()
    recording = other._recording = copy(recording_of(kernel))
    recording.owner = other
    recording.tensors = [replace(tensor, owner=other) for tensor in recording.tensors]
    recording.commands = [command for command, _ in steps]
    recording.origins = [origin for _, origin in steps]
    return other


def _without_unused(kernel: Kernel) -> Kernel:
    """Without the tensors that no command names, and their pages."""
    old = recording_of(kernel)
    other = _with_steps(kernel, list(zip(old.commands, old.origins, strict=True)))
    recording = recording_of(other)
    recording.tensors = [
        tensor for tensor in recording.tensors if any(_names(c, tensor) for c in old.commands)
    ]
    recording.ub = _pages_of(old.ub, [t for t in recording.tensors if isinstance(t, UbTensor)])
    recording.gm = _pages_of(old.gm, [t for t in recording.tensors if isinstance(t, GmTensor)])
    return other


def _names(command: Command, tensor: GmTensor | UbTensor) -> bool:
    head, body = command.head, command.body
    if isinstance(tensor, GmTensor):
        return isinstance(body, MemoryBody) and body.allocation_start == tensor.address
    words = (head.dst, head.aux, head.src0, head.src1, getattr(body, "pitch", head.dst))
    return any(0 <= word - tensor.address < tensor.nbytes for word in words)


def _pages_of(memory: SparseMemory, tensors: Sequence[GmTensor | UbTensor]) -> SparseMemory:
    return SparseMemory(
        {
            number: page
            for number, page in memory.pages.items()
            if any(-PAGE_BYTES < number * PAGE_BYTES - t.address < t.nbytes for t in tensors)
        }
    )
