"""Running a program: its allocations, its launches, and the handler of each call."""

import signal
from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from veclane.launch import CommandStream, Device, ProgramError, Unsupported
from veclane.launch.errors import SourceError

from . import arithmetic, compares, copies, scalars, selects
from .arguments import Scalar, decode
from .channel import Call, Channel, started
from .compiler import Executable
from .core import Core, Registers
from .global_memory import GlobalMemory
from .pointers import Pointers

MAX_GM_BYTES = 2 << 30
MAX_BLOCKS = 65535

#: The handler ``copies.blocks`` is that module's function, which takes the `Core` first.
_OPS = {"arithmetic": arithmetic, "compares": compares, "copies": copies}
_OPS |= {"scalars": scalars, "selects": selects, "core": Core}


def run_program(executable: Executable, arguments: Sequence[str], device: Device) -> None:
    """Raises `ProgramError` if the program fails, and `Unsupported` if a call is refused."""
    with started(executable, arguments) as channel:
        host = _Host(channel, device)
        for call in channel.calls():
            channel.finish(host.handle(call))
        status = channel.status()
    if status < 0:
        raise ProgramError(f"{executable.source} was ended by {_describe_signal(-status)}")
    if status:
        raise ProgramError(f"{executable.source} exited with status {status}")
    if host.is_in_kernel:
        raise ProgramError(f"{executable.source} exited in the middle of a kernel")


class _Host:
    """Its public methods, but for `handle`, are the handlers ``host.allocate`` and so on."""

    def __init__(self, channel: Channel, device: Device) -> None:
        self._channel, self._device = channel, device
        self._sizes: dict[int, int] = {}
        self._running: tuple[Core, Pointers] | None = None

    @property
    def is_in_kernel(self) -> bool:
        return self._running is not None

    def handle(self, call: Call) -> int:
        """An error that has no line yet gets that of the call."""
        self._origin = call.origin
        if self._running:
            self._running[0].origin = call.origin
        try:
            handler = self._handler(call.handler)
            return handler(*(decode(*argument) for argument in call.arguments)) or 0
        except SourceError as error:
            if error.origin:
                raise
            raise type(error).at(call.origin, f"{call.origin.op}: {error}") from None

    def allocate(self, address: int, size: Scalar) -> None:
        if self._running:
            raise ProgramError("a kernel cannot allocate GM")
        if (total := sum(self._sizes.values()) + size.bits) > MAX_GM_BYTES:
            raise Unsupported(f"that makes {total:,} bytes of GM: the limit is {MAX_GM_BYTES:,}")
        if not address:
            raise Unsupported("the program has made too many allocations, and is out of addresses")
        self._sizes[address] = size.bits

    def release(self, address: int) -> int:
        if self._running:
            raise ProgramError("a kernel cannot free GM")
        if address not in self._sizes:
            raise ProgramError("the pointer is not that of an allocation, or is freed twice")
        return self._sizes.pop(address)

    def begin_launch(self, blocks: int, window: int, window_bytes: int) -> None:
        if self._running:
            raise ProgramError("a kernel cannot launch a kernel")
        if not 1 <= blocks <= MAX_BLOCKS:
            raise Unsupported(f"blockDim is {blocks}, but it must be from 1 to {MAX_BLOCKS}")
        stream = CommandStream(self._device, self._origin.op)
        contents = {at: bytearray(self._channel.read(at, size)) for at, size in self._sizes.items()}
        allocations = {
            address: stream.gm(np.frombuffer(data, np.uint8)) for address, data in contents.items()
        }
        core = Core(stream, GlobalMemory(allocations), self._origin)
        ub = range(window, window + window_bytes)
        self._running = core, Pointers(core, self._channel, ub, contents)

    def require_in_gm(self, number: int, pointer: int) -> None:
        if pointer:
            self._kernel()[0].gm.owner(f"argument {number}", pointer)

    def end_block(self) -> None:
        self._kernel()[0].registers = Registers()

    def end_launch(self) -> None:
        """The program's memory gets what the device left in GM."""
        (core, pointers), self._running = self._kernel(), None
        pointers.require_no_unseen_store()
        result = core.stream.run()
        for address, tensor in core.gm.allocations.items():
            self._channel.write(address, result[tensor].tobytes())

    def refuse(self, cause: str) -> None:
        raise Unsupported(cause)

    def fail(self, cause: str) -> None:
        raise ProgramError(cause)

    def crash(self, number: int) -> None:
        raise ProgramError.at(self._origin, f"the program was ended by {_describe_signal(number)}")

    def _handler(self, name: str) -> Callable[..., int | None]:
        owner, function = name.split(".")
        if owner == "host":
            return getattr(self, function)
        core, pointers = self._kernel()
        if owner == "pointers":
            return getattr(pointers, function)
        return partial(getattr(_OPS[owner], function), core)

    def _kernel(self) -> tuple[Core, Pointers]:
        if not self._running:
            raise ProgramError("this works only in a kernel that ICPU_RUN_KF or <<<...>>> launched")
        return self._running


def _describe_signal(number: int) -> str:
    return f"signal {number} ({signal.strsignal(number)})"
