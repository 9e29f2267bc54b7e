"""The commands of one launch, and the scalars that the host reads between them.

The host cannot go on until it has a loaded scalar, so the golden model runs ahead to supply it.
In the stream, the lane then stores that scalar to a log in GM. Commands start in order, so that
store holds back every later one until the value has arrived: the RTL itself charges the wait. After
the run, the log shows that the RTL had each value on which the host acted.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from veclane.isa.command import Axis, Command, Head, MemoryBody
from veclane.isa.ops import Opcode, Source
from veclane.isa.program import Image, Origin
from veclane.isa.sparse import PAGE_BYTES
from veclane.isa.types import BLOCK_BYTES, DType
from veclane.kernel import GmTensor, Kernel, lower, replace_commands
from veclane.model.machine import Machine
from veclane.sim.check import describe_origin, show_value
from veclane.sim.result import Mismatch, Result

from .device import Device
from .errors import Unsupported

MAX_COMMANDS = 1_000_000
#: The end of UB, where scalars from GM arrive. Its blocks take turns, so that a load need not wait
#: for the log to take the one before.
SCALAR_BYTES = 4 * BLOCK_BYTES

_LOG_ENTRY_BYTES = 8
_ONE_ELEMENT = (Axis(size=1, stride=1, end=1),)


class _Scalar(NamedTuple):
    command: int
    """The one that logs it."""
    value: np.generic
    log: GmTensor
    offset: int


class CommandStream:
    """One launch of the kernel ``name``. The front end lays out the first `ub_bytes` of UB."""

    def __init__(self, device: Device, name: str) -> None:
        self.device, self.name = device, name
        self.ub_bytes = device.config.ub_bytes - SCALAR_BYTES
        self._tensors = Kernel(strict=False, ub_bytes=device.config.ub_bytes)
        self._tensors.ub(np.frombuffer(device.memory.garbage(device.config), np.uint8))
        self._commands: list[Command] = []
        self._origins: list[Origin] = []
        self._scalars: list[_Scalar] = []
        self._machine: Machine | None = None
        self._stepped = 0

    def gm(self, array: ArrayLike) -> GmTensor:
        """An allocation that starts as a copy of ``array``. All come before the first command."""
        assert not self._commands
        return self._tensors.gm(array)

    def scratch(self, size: int) -> GmTensor:
        """An allocation of ``size`` bytes of zeros, at any time."""
        return self._tensors.gm(np.broadcast_to(np.uint8(0), size))

    def emit(self, command: Command, origin: Origin) -> None:
        if len(self._commands) == MAX_COMMANDS:
            cause = f"a launch has at most {MAX_COMMANDS:,} commands, and {self.name} has more"
            raise Unsupported.at(origin, cause)
        self._commands.append(command)
        self._origins.append(origin)

    def load_gm_scalar(
        self, address: int, dtype: DType, origin: Origin, value: np.generic | None = None
    ) -> np.generic:
        """The element at an address, which the caller has checked, after the commands so far.

        A caller that has run a model of its own gives the ``value`` that it acted on.
        """
        block = self.ub_bytes + len(self._scalars) * BLOCK_BYTES % SCALAR_BYTES
        head = Head(opcode=Opcode.LOAD, dtype=dtype, rank=1, dst=block, src1_kind=Source.IMMEDIATE)
        self.emit(Command(head, _element_at(address, dtype), _ONE_ELEMENT), origin)
        return self.load_ub_scalar(block, dtype, origin, value)

    def load_ub_scalar(
        self, address: int, dtype: DType, origin: Origin, value: np.generic | None = None
    ) -> np.generic:
        """As `load_gm_scalar`, from UB."""
        if value is None:
            value = self.model().state.ub.tensor(address, 1, dtype.numpy)[0]
            assert value is not None
        log, offset = self._next_log_entry()
        kind = Source.ELEMENT if address % BLOCK_BYTES else Source.TENSOR
        head = Head(opcode=Opcode.STORE, dtype=dtype, rank=1, src0_kind=kind, src0=address)
        self._scalars.append(_Scalar(len(self._commands), value, log, offset))
        self.emit(Command(head, _element_at(log.address + offset, dtype), _ONE_ELEMENT), origin)
        return value

    def image(self) -> Image:
        """Both memories before the first command."""
        return lower(self._tensors).image

    def model(self) -> Machine:
        """The golden model after the commands so far. If one faults, the device reports it."""
        if self._machine is None:
            self._machine = Machine(self.image(), self.device.config)
        for command in self._commands[self._stepped :]:
            if self._machine.step(command):
                result = self.run()
                call = describe_origin(self._origins[self._stepped])
                raise Mismatch(f"{call} faults in the model alone", result, self._stepped)
            self._stepped += 1
        return self._machine

    def run(self) -> Result:
        """Run it on the device. ``result[tensor]`` is what the RTL left in an allocation."""
        replace_commands(self._tensors, self._commands, self._origins)
        result = self.device.run(self.name, self._tensors, len(self._commands), len(self._scalars))
        self._confirm_scalars(result)
        return result

    def _next_log_entry(self) -> tuple[GmTensor, int]:
        """The log grows by allocations of doubling size."""
        if self._scalars:
            last = self._scalars[-1]
            if last.offset + _LOG_ENTRY_BYTES < last.log.size:
                return last.log, last.offset + _LOG_ENTRY_BYTES
        return self.scratch(max(PAGE_BYTES, len(self._scalars) * _LOG_ENTRY_BYTES)), 0

    def _confirm_scalars(self, result: Result) -> None:
        logs = {scalar.log.address: scalar.log for scalar in self._scalars}
        contents = {address: result[log].tobytes() for address, log in logs.items()}
        for command, value, log, offset in self._scalars:
            logged = contents[log.address][offset : offset + value.itemsize]
            if logged != value.tobytes():
                raise Mismatch(
                    f"{describe_origin(self._origins[command])} loaded another scalar on the lane "
                    f"than in the model\n  expected {show_value(value.tobytes(), value.dtype)}"
                    f"\n  actual   {show_value(logged, value.dtype)}",
                    result,
                    command,
                )


def whole_blocks(size: int) -> int:
    """The bytes of UB that a buffer of ``size`` bytes takes."""
    return size + -size % BLOCK_BYTES


def _element_at(address: int, dtype: DType) -> MemoryBody:
    end = address + dtype.itemsize
    return MemoryBody(pointer=address, allocation_start=address, allocation_end=end)
