"""What a run leaves behind, and the errors that come with a result."""

from dataclasses import dataclass, field
from typing import Any, cast

import numpy as np

from veclane.isa.faults import Fault
from veclane.isa.program import FaultRecord, Image
from veclane.kernel import GmTensor, Kernel, UbTensor, read_tensor

from .profile.entries import Profile
from .profile.notebook import html
from .recorder.timeline import Timeline


@dataclass(frozen=True)
class Outcome:
    """What a back end reports of a program."""

    image: Image
    fault: FaultRecord | None
    counters: dict[str, int] = field(default_factory=dict)
    observed: dict[str, int] = field(default_factory=dict)
    """The bench's own count, at the ports, of each kind of `TRAFFIC`, and of ``cycles``
    from the first command beat to the last transfer. By the ports and by STATUS, the lane was
    busy for ``least_cycles`` to ``most_cycles``."""
    spare_ub: bytes = field(default=b"", repr=False)
    """The buffer past the end of ``image.ub``."""
    timeline: Timeline | None = field(default=None, repr=False, compare=False)

    @property
    def cycles(self) -> int | None:
        return self.counters.get("cycles")


class Result:
    """The state after a run. ``result[tensor]`` is a NumPy array of a tensor's final contents."""

    cycles: int | None
    """From accepting the first command to completing the last. None on the model."""
    counters: dict[str, int]
    """The hardware's performance counters, by name. Empty on the model."""
    dram: dict[str, float]
    """The DRAM's row hits, and the bytes that it moved. Empty without a DRAM."""

    def __init__(
        self,
        kernel: Kernel,
        outcome: Outcome,
        profile: Profile | None = None,
        dram: dict[str, float] | None = None,
    ) -> None:
        self.cycles = outcome.cycles
        self.counters = outcome.counters
        self.dram = dram or {}
        self._image = outcome.image
        self._profile = profile
        self._kernel: Kernel | None = kernel
        self._layout = _layout(kernel)
        self._allocations = {t.allocation for t in kernel.tensors if isinstance(t, GmTensor)}

    def __getitem__(self, tensor: GmTensor | UbTensor) -> np.ndarray:
        if not isinstance(tensor, GmTensor | UbTensor):
            raise TypeError(f"a result is indexed by a tensor, not by {type(tensor).__name__}")
        if not self._knows(tensor):
            raise ValueError(f"{tensor} belongs to another kernel than the one that was run")
        if isinstance(tensor, GmTensor) and tensor.allocation not in self._allocations:
            raise ValueError(f"{tensor} was made after the kernel was run")
        return read_tensor(tensor, self._image)

    @property
    def profile(self) -> list[dict[str, Any]]:
        """Each command's cycles, and what limited it. Empty on the model."""
        return self._profile.command_records() if self._profile else []

    def __repr__(self) -> str:
        return f"Result(cycles={self.cycles})"

    def _repr_html_(self) -> str | None:
        """For Jupyter, which shows the `repr` in place of None."""
        return html(self._profile, self.cycles or 0, self.dram) if self._profile else None

    def __getstate__(self) -> dict[str, object]:
        return {**vars(self), "_kernel": None}

    def _knows(self, tensor: GmTensor | UbTensor) -> bool:
        if self._kernel is not None:
            return tensor.owner is self._kernel
        # A result from another process can tell its kernel only by the tensors that it has.
        return _layout(cast(Kernel, tensor.owner))[: len(self._layout)] == self._layout


@dataclass(eq=False)
class _FailedResult(Exception):
    message: str
    result: Result
    command: int | None = None
    """The number of the first command that went wrong, if that can be told."""
    cycle: int | None = None
    """When it did, counted from the end of reset, as in waves."""
    details: dict[str, object] = field(default_factory=dict)
    """What went wrong, as values for JSON."""

    def __str__(self) -> str:
        return self.message


class Mismatch(_FailedResult):
    """The hardware and the golden model disagree. ``result`` holds what the hardware left."""


class LaneFault(_FailedResult):
    """The lane stopped at a faulting command. ``result`` holds the state at the fault."""

    @staticmethod
    def of(fault: FaultRecord, message: str, result: Result, cycle: int | None) -> "LaneFault":
        kind = IndexFault if fault.cause is Fault.INDEX_RANGE else LaneFault
        details = {"cause": fault.cause.name, "address": fault.address}
        return kind(message, result, fault.command, cycle, details)


class IndexFault(LaneFault, IndexError):
    """The lane stopped at an index that is out of range, in a command that checks them."""


def profile_of(result: Result) -> Profile | None:
    return result._profile


def _layout(kernel: Kernel) -> list[tuple[object, ...]]:
    return [(type(tensor), tensor.address, tensor.shape, tensor.dtype) for tensor in kernel.tensors]
