"""The steps of the program that is running, and the golden model that runs beside it.

The model has two uses. It supplies the scalars that the program loads, and the RTL confirms them.
And it shows an access that is out of bounds while the line that makes it is still known. No block
that it computes reaches the user.
"""

from collections.abc import Hashable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import replace
from functools import cached_property
from typing import Any, NoReturn

import numpy as np

from veclane.isa.command import Axis, Command, Head, MemoryBody, VectorBody
from veclane.isa.ops import Opcode, Slot, Source
from veclane.isa.program import Origin
from veclane.isa.sparse import PAGE_BYTES
from veclane.isa.types import MAX_RANK, DType
from veclane.launch import MAX_COMMANDS, CommandStream, Unsupported, whole_blocks
from veclane.model.machine import GOLDEN
from veclane.model.state import State

from ..schedule.allocate import out_of_ub
from ..schedule.steps import Buffer, Program, ScalarLoad, Step
from .values import Constant, View

#: The model's UB holds one command's operands. They may be masked down to fit the lane's.
_STAGING_BYTES = 16 << 20
#: The least scratch space in GM. Its pages take turns, because the lane finds hazards by page.
_SCRATCH_BYTES = 64 * PAGE_BYTES

_current: ContextVar["Trace | None"] = ContextVar("trace", default=None)


def current() -> "Trace":
    if (trace := _current.get()) is None:
        raise RuntimeError("triton.language can be used only inside a kernel that is launched")
    return trace


def is_tracing() -> bool:
    return _current.get() is not None


def refuse(cause: str) -> NoReturn:
    """The lane cannot do what the current line asks."""
    raise Unsupported.at(current().origin, cause)


class Trace:
    """One launch, whose programs run one after another."""

    def __init__(self, stream: CommandStream, grid: Sequence[int]) -> None:
        self.config, self.grid = stream.device.config, grid
        self.program_id: Sequence[int] = ()
        self.origin = Origin("", "", 0)
        """The call that is being lowered."""
        self.depth = 0
        """How many calls of `triton.language` are under way. The outermost sets the origin."""
        self.written: set[str] = set()
        """The names of the arguments that have been stored to."""
        self.computed: dict[Hashable, Any] = {}
        """What this program has computed, so that it need not do so twice."""
        self._stream = stream
        self._state = State(stream.image(), replace(self.config, ub_bytes=_STAGING_BYTES), range(0))
        self._steps: Program = []
        self._contents: dict[Buffer, np.ndarray] = {}
        self._scratch_used = 0

    @contextmanager
    def program(self, program_id: Sequence[int]) -> Iterator[Program]:
        """Collect the steps of the block into a new list."""
        self.program_id, self._steps, self._contents, self.computed = program_id, [], {}, {}
        token = _current.set(self)
        try:
            yield self._steps
        finally:
            _current.reset(token)

    @contextmanager
    def charged_to(self, origin: Origin | None) -> Iterator[None]:
        outer, self.origin = self.origin, origin or self.origin
        try:
            yield
        finally:
            self.origin = outer

    @contextmanager
    def in_user_code(self) -> Iterator[None]:
        """While the language calls a function of the user's, whose own lines are the origins."""
        outer, self.depth = (self.origin, self.depth), 0
        try:
            yield
        finally:
            self.origin, self.depth = outer

    def emit(
        self,
        opcode: Opcode,
        body: VectorBody | MemoryBody,
        axes: Sequence[Axis] = (),
        **fields: Any,
    ) -> Buffer:
        """Record a command and return its result. An operand is a `View` or a `Constant`."""
        if len(axes) > MAX_RANK:
            refuse(f"this needs {len(axes)} axes that do not merge, and a command has {MAX_RANK}")
        result, buffers = Buffer(), {}
        for slot, operand in opcode.operands.items():
            value = fields.get(slot.field)
            if slot is Slot.DST:
                buffers[slot] = result
                continue
            if isinstance(value, View):
                buffers[slot], fields[slot.field] = value.buffer, value.offset
                is_tensor = value.is_dense and Source.TENSOR in operand.sources
                kind = Source.TENSOR if is_tensor else Source.ELEMENT
            else:
                fields[slot.field], kind = value.bits if value else 0, Source.IMMEDIATE
            if slot.has_kind:
                fields[f"{slot.field}_kind"] = kind
        head = Head(opcode=opcode, rank=len(axes), **fields)
        self._require_supported(head)
        step = Step(Command(head, body, tuple(axes)), self.origin, buffers)
        self._run(step)
        self._record(step)
        return result

    def scratch(self, size: int) -> int:
        """The address of GM that is free until the next call."""
        if size > len(self._scratch):
            raise out_of_ub(self.origin, size, self._stream.ub_bytes)
        if self._scratch_used + size > len(self._scratch):
            self._scratch_used = 0
        address = self._scratch.start + self._scratch_used
        self._scratch_used += -(-size // PAGE_BYTES) * PAGE_BYTES
        return address

    def load_scalar(self, address: int, dtype: DType) -> Constant:
        value = self._state.gm.fetch(np.array([address], np.uint64), _stored(dtype))[0]
        self._record(ScalarLoad(value, self.origin, address))
        return Constant.of(value, dtype)

    def read_scalar(self, view: View) -> Constant:
        """The first element of a view that is not packed."""
        value = self._contents[view.buffer].view(_stored(view.dtype))[view.layout.start]
        self._record(ScalarLoad(value, self.origin, view.offset, True, view.buffer))
        return Constant.of(value, view.dtype)

    def peek(self, view: View) -> np.ndarray:
        """The model's values, for checking an access."""
        data = self._contents[view.buffer]
        if view.packed:
            data = np.unpackbits(data, bitorder="little")
        return data.view(_stored(view.dtype))[view.layout.values()]

    @cached_property
    def _scratch(self) -> range:
        return self._stream.scratch(max(_SCRATCH_BYTES, 2 * self.config.ub_bytes)).allocation

    def _require_supported(self, head: Head) -> None:
        operation = head.reduction.operation if head.reduction else head.operation
        name = "cast" if head.opcode is Opcode.CAST else operation.name.lower()
        for dtype in head.dtype, *[head.aux_dtype] * (head.opcode is Opcode.CAST):
            if dtype not in head.supported_types:
                refuse(f"{self.origin.op} needs {name} on {dtype.name.lower()}, which no lane has")
        if head.needs_arithmetic and not self.config.arithmetic:
            refuse(f"{self.origin.op} needs {name}, but the configuration has arithmetic=False")

    def _record(self, step: Step | ScalarLoad) -> None:
        if len(self._steps) == MAX_COMMANDS:
            refuse(f"a launch has at most {MAX_COMMANDS:,} commands, and this program has more")
        self._steps.append(step)

    def _run(self, step: Step) -> None:
        ub, addresses, end = self._state.ub.bytes, {}, 0
        result = step.buffers.get(Slot.DST)
        sizes = {
            buffer: len(step.operands[slot].place if buffer is result else self._contents[buffer])
            for slot, buffer in step.buffers.items()
        }
        for buffer, size in sizes.items():
            addresses[buffer], end = end, end + whole_blocks(size)
        if end > ub.size:
            raise out_of_ub(self.origin, end, self._stream.ub_bytes)
        places = {buffer: ub[start : start + sizes[buffer]] for buffer, start in addresses.items()}
        for buffer in places.keys() - {result}:
            places[buffer][:] = self._contents[buffer]
        command = step.placed(addresses).command
        GOLDEN[command.head.opcode](self._state, command.head, command.body, *command.axes)
        if result:
            self._contents[result] = places[result].copy()


def _stored(dtype: DType) -> np.dtype:
    """A bool's byte need not be 0 or 1."""
    return np.dtype(np.uint8) if dtype is DType.BOOL else dtype.numpy
