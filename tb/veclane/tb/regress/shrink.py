"""Making a failing kernel small: fewer commands, then smaller ones, then fewer tensors."""

from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from veclane.isa.command import Command, MemoryBody, VectorBody
from veclane.isa.footprint import accesses, element_count
from veclane.isa.program import Image, Origin, TensorInfo
from veclane.isa.sparse import PAGE_BYTES, SparseMemory
from veclane.kernel import Kernel, lift, lower

Step = tuple[Command, Origin]

#: Bounds the time spent on one failure.
_MOST_RUNS = 150


def shrink(kernel: Kernel, fails: Callable[[Kernel], bool]) -> Kernel:
    """A kernel on which ``fails`` holds too. Each command keeps its origin and its addresses."""
    program, runs = lower(kernel), iter(range(_MOST_RUNS))

    def still_fails(steps: Sequence[Step]) -> bool:
        return next(runs, None) is not None and fails(_with_steps(kernel, steps))

    steps = list(zip(program.commands, program.origins, strict=True))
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
    if isinstance(body := command.body, VectorBody):
        for smaller in replace(body, rows=body.rows // 2), replace(body, count=body.count // 2):
            half = replace(command, body=smaller)
            if 0 < element_count(half) < element_count(command):
                yield half
    for n, axis in enumerate(command.axes):
        if axis.size > 1:
            half = replace(axis, size=axis.size // 2)
            yield replace(command, axes=(*command.axes[:n], half, *command.axes[n + 1 :]))


def _with_steps(kernel: Kernel, steps: Sequence[Step]) -> Kernel:
    commands, origins = tuple(step[0] for step in steps), tuple(step[1] for step in steps)
    return lift(replace(lower(kernel), commands=commands, origins=origins), kernel)


def _without_unused(kernel: Kernel) -> Kernel:
    """Without the tensors that no command names, and their pages of GM."""
    program = lower(kernel)
    tensors = tuple(t for t in program.tensors if any(_names(c, t) for c in program.commands))
    places = [tensor.place for tensor in tensors if tensor.memory == "gm"]
    pages = {
        number: page
        for number, page in program.image.gm.pages.items()
        if any(place.start - PAGE_BYTES < number * PAGE_BYTES < place.stop for place in places)
    }
    image = Image(program.image.ub, SparseMemory(pages))
    return lift(replace(program, tensors=tensors, image=image), kernel)


def _names(command: Command, tensor: TensorInfo) -> bool:
    if tensor.memory == "gm":
        body = command.body
        return isinstance(body, MemoryBody) and body.allocation_start in tensor.place
    return any(access.word in tensor.place for access in accesses(command).values())
