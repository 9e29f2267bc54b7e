"""What a back end needs from a kernel, and how a tensor is read from what it hands back."""

from math import prod

import numpy as np

from veclane.isa.command import Command, Opcode, Source
from veclane.isa.config import Config
from veclane.isa.program import Image, Program

from .addresses import address_bits, describe_overflow
from .contents import read_array
from .kernel import Kernel, recording_of
from .tensor import GmTensor, Tensor, UbTensor


def lower(kernel: Kernel) -> Program:
    """A snapshot of the kernel's commands and initial memories."""
    recording = recording_of(kernel)
    ub = recording.ub.read(0, recording.progress.ub_end).tobytes()
    image = Image(ub=ub, gm=recording.gm.copy())
    return Program(tuple(recording.commands), tuple(recording.origins), image)


def require_fit(kernel: Kernel, config: Config) -> None:
    """Raise `ValueError` unless ``config`` has enough buffer and address bits for the kernel."""
    recording = recording_of(kernel)
    ub_end, gm_end = recording.progress.ub_end, recording.progress.gm_end
    if ub_end > config.ub_bytes:
        raise ValueError(
            f"the kernel needs {ub_end} bytes of UB, but the configuration has ub_bytes="
            f"{config.ub_bytes}: build it with Kernel(ub_bytes={config.ub_bytes})"
        )
    available = f"the configuration has address_bits={config.address_bits}"
    if gm_end.bit_length() > config.address_bits:
        raise ValueError(
            f"the kernel's GM tensors need {gm_end.bit_length()} address bits, but {available}"
        )
    for command, origin in zip(recording.commands, recording.origins, strict=True):
        call = f"{origin.op} at {origin.file}:{origin.line}"
        if address_bits(command) > config.address_bits:
            raise ValueError(f"{describe_overflow(call, command)}, but {available}")
        if (size := _scalar_tile_bytes(command)) > config.ub_bytes:
            raise ValueError(
                f"the scalar value of {call} stands for a tile of {size} bytes, but the "
                f"configuration has ub_bytes={config.ub_bytes}: scatter the index in slices"
            )


def _scalar_tile_bytes(command: Command) -> int:
    """The lane walks a scattered scalar as if it were a tile in the buffer."""
    head = command.head
    if head.opcode is not Opcode.SCATTER or head.src0_kind is Source.TENSOR:
        return 0
    return prod(axis.size for axis in command.axes) * head.dtype.itemsize


def owns(kernel: Kernel, tensor: object) -> bool:
    """Whether ``tensor`` is one of the kernel's tensors, or a view of one."""
    return isinstance(tensor, Tensor) and tensor.owner is kernel


def read_tensor(tensor: GmTensor | UbTensor, image: Image) -> np.ndarray:
    """A copy of what ``image`` holds for a tensor or a view."""
    if isinstance(tensor, GmTensor):
        return read_array(image.gm, tensor)
    data = image.ub[tensor.address : tensor.address + tensor.nbytes]
    if len(data) < tensor.nbytes:
        raise ValueError(f"{tensor} was made after the kernel was run")
    return np.frombuffer(data, np.uint8).copy().view(tensor.dtype).reshape(tensor.shape)
