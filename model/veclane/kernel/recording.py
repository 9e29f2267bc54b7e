"""The state behind a `Kernel`: its memories, its commands, and calls that are all or nothing."""

import inspect
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, field, replace
from math import prod

import numpy as np

from veclane.isa.command import Command, Dialect
from veclane.isa.fit import MAX_ADDRESS_BITS, address_bits, describe_overflow
from veclane.isa.program import IndexView, Origin, TensorInfo
from veclane.isa.sparse import PAGE_BYTES, SparseMemory
from veclane.isa.types import BLOCK_BYTES, MASK_BITS

from .integers import Shape, round_up
from .tensor import GmTensor, Owner, UbTensor, dense_strides

#: The largest buffer that a lane can be built with.
MAX_UB_BYTES = 16 << 20
#: Holds the buffers of any whole-array op, for tiles of one element at least.
MIN_SCRATCH_BYTES = 512
FULL_MASK = (1 << MASK_BITS) - 1
DIALECTS = {dialect.name.lower(): dialect for dialect in Dialect}


@dataclass(frozen=True)
class Rules:
    """How calls are checked and read."""

    strict: bool
    dialect: Dialect
    check_index: bool = False
    """An index out of bounds is a fault."""
    keep_lines: bool = False
    """A gather may use the lines that the last one cached, and so miss another master's writes."""
    within_views: bool = False
    """No command reaches outside the view that it is given, so its range can be that view's."""


@dataclass
class Progress:
    """Where the next call carries on from."""

    ub_end: int = 0
    """One past the last byte of the last UB tensor."""
    gm_end: int = 0
    """One past the last byte of the last GM tensor."""
    mask: int = FULL_MASK
    """What the mask register holds after the last command."""
    scratch: range | None = None
    """The UB bytes that the whole-array ops share, once one has needed them."""
    tiles: int = field(default=0, compare=False)
    """How many tiles those ops have run since the kernel was made or opened."""


class Recording:
    """Everything that a kernel has been told so far."""

    def __init__(self, owner: Owner, rules: Rules, ub_bytes: int) -> None:
        self.owner = owner
        self.rules = rules
        self.ub_bytes = ub_bytes
        self.progress = Progress()
        self.ub = SparseMemory()
        self.gm = SparseMemory()
        self.tensors: list[GmTensor | UbTensor] = []
        self.commands: list[Command] = []
        self.origins: list[Origin] = []
        self.steps: dict[int, tuple[int, float]] = {}
        """By number, the commands that may be reordered, each with its place in the pipeline."""
        self._origin: Origin | None = None

    def call(self, op: str, rules: Rules | None = None) -> AbstractContextManager["Recording"]:
        """Scope one call of the user's: if it raises, the kernel is left as it was.

        Calls nest. Commands take the origin of the outermost, and ``rules`` hold inside.
        """
        return self._transaction(self._origin or _caller(op), rules or self.rules)

    @contextmanager
    def _transaction(self, origin: Origin, rules: Rules) -> Iterator["Recording"]:
        outer = self._origin, self.rules
        progress, tensors, commands = replace(self.progress), len(self.tensors), len(self.commands)
        self._origin, self.rules = origin, rules
        try:
            yield self
        except BaseException:
            if self.progress != progress:
                _erase_from(self.ub, progress.ub_end)
                _erase_from(self.gm, progress.gm_end)
            self.progress = progress
            for number in range(commands, len(self.commands)):
                self.steps.pop(number, None)
            del self.tensors[tensors:], self.commands[commands:], self.origins[commands:]
            raise
        finally:
            self._origin, self.rules = outer

    def note_indices(self, name: str, indices: GmTensor) -> None:
        """Have the rest of this call's commands say where the argument ``name`` lies."""
        assert self._origin
        strides = tuple(stride * indices.dtype.itemsize for stride in indices.strides)
        view = IndexView(indices.address, indices.shape, strides, name)
        self._origin = replace(self._origin, indices=view)

    def emit(self, command: Command) -> None:
        assert self._origin, "a command is recorded inside a call"
        command.encode()  # Refuses a value that is too large for its field.
        if address_bits(command) > MAX_ADDRESS_BITS:
            overflow = describe_overflow(self._origin.op, command)
            raise ValueError(f"{overflow}, and no lane has more than {MAX_ADDRESS_BITS}")
        self.commands.append(command)
        self.origins.append(self._origin)

    @property
    def ub_free(self) -> int:
        return max(0, self.ub_bytes - round_up(self.progress.ub_end, BLOCK_BYTES))

    def reserve_ub(self, size: int) -> range:
        if size > self.ub_free:
            raise ValueError(
                f"out of UB: {size} bytes are needed, and {self.ub_free} of ub_bytes="
                f"{self.ub_bytes} are free. UB is never freed, so reuse buffers through dst="
            )
        start = round_up(self.progress.ub_end, BLOCK_BYTES)
        self.progress.ub_end = start + size
        return range(start, start + size)

    def reserve_gm(self, shape: Shape, dtype: np.dtype) -> GmTensor:
        """A tensor of zeros after a guard page, which `tensors` does not list."""
        size = prod(shape) * dtype.itemsize
        start = round_up(self.progress.gm_end, PAGE_BYTES) + PAGE_BYTES
        if (start + size).bit_length() > MAX_ADDRESS_BITS:
            raise ValueError(
                f"out of GM: a {dtype} tensor of shape {shape} would end past "
                f"{MAX_ADDRESS_BITS} address bits"
            )
        self.progress.gm_end = start + size
        allocation = range(start, start + size)
        return GmTensor(self.owner, start, shape, dtype, dense_strides(shape), allocation)

    def place(self, info: TensorInfo) -> GmTensor | UbTensor:
        """The tensor that lies where ``info`` says."""
        address, shape, dtype = info.address, info.shape, info.dtype
        if info.memory == "ub":
            return UbTensor(self.owner, address, shape, dtype)
        return GmTensor(self.owner, address, shape, dtype, dense_strides(shape), info.place)

    def new_ub(self, shape: Shape, dtype: np.dtype) -> UbTensor:
        place = self.reserve_ub(prod(shape) * dtype.itemsize)
        self.tensors.append(tensor := UbTensor(self.owner, place.start, shape, dtype))
        return tensor

    def new_gm(self, shape: Shape, dtype: np.dtype) -> GmTensor:
        self.tensors.append(tensor := self.reserve_gm(shape, dtype))
        return tensor


def _caller(op: str) -> Origin:
    """The innermost frame that is not veclane's own."""
    frame = inspect.currentframe()
    assert frame
    while frame.f_back and str(frame.f_globals.get("__name__")).startswith("veclane."):
        frame = frame.f_back
    return Origin(op, frame.f_code.co_filename, frame.f_lineno or 0)


def _erase_from(memory: SparseMemory, address: int) -> None:
    for number in [number for number in memory.pages if number * PAGE_BYTES >= address]:
        del memory.pages[number]
    memory.write(address, np.zeros(-address % PAGE_BYTES, np.uint8))
