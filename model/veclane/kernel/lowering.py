"""Between a `Kernel` and the `Program` that the rest of veclane works on."""

from dataclasses import replace

import numpy as np

from veclane.isa.command import Command
from veclane.isa.program import Image, Origin, Program, TensorInfo
from veclane.isa.sparse import SparseMemory

from .contents import read_array
from .kernel import Kernel, recording_of
from .tensor import GmTensor, UbTensor


def lower(kernel: Kernel) -> Program:
    """A snapshot of the kernel's commands, tensors and initial memories."""
    recording = recording_of(kernel)
    ub = recording.ub.read(0, recording.progress.ub_end).tobytes()
    return Program(
        tuple(recording.commands),
        tuple(recording.origins),
        Image(ub=ub, gm=recording.gm.copy()),
        tensors=tuple(map(_info, recording.tensors)),
        gm_end=recording.progress.gm_end,
    )


def lift(program: Program, like: Kernel) -> Kernel:
    """A kernel, which can be saved, that holds a changed copy of ``lower(like)``."""
    original, kernel = recording_of(like), Kernel()
    recording = recording_of(kernel)
    recording.rules, recording.ub_bytes = original.rules, original.ub_bytes
    recording.progress = replace(original.progress)
    recording.commands, recording.origins = list(program.commands), list(program.origins)
    recording.tensors = [recording.place(info) for info in program.tensors]
    recording.ub, recording.gm = SparseMemory(), program.image.gm.copy()
    recording.ub.write(0, np.frombuffer(program.image.ub, np.uint8))
    return kernel


def replace_commands(kernel: Kernel, commands: list[Command], origins: list[Origin]) -> None:
    """Give a kernel the commands that a front end has encoded for its tensors."""
    recording = recording_of(kernel)
    recording.commands, recording.origins = list(commands), list(origins)


def read_tensor(tensor: GmTensor | UbTensor, image: Image) -> np.ndarray:
    """A copy of what ``image`` holds for a tensor or a view."""
    if isinstance(tensor, GmTensor):
        return read_array(image.gm, tensor)
    data = image.ub[tensor.address : tensor.address + tensor.nbytes]
    if len(data) < tensor.nbytes:
        raise ValueError(f"{tensor} was made after the kernel was run")
    return np.frombuffer(data, np.uint8).copy().view(tensor.dtype).reshape(tensor.shape)


def _info(tensor: GmTensor | UbTensor) -> TensorInfo:
    memory = "gm" if isinstance(tensor, GmTensor) else "ub"
    return TensorInfo(memory, tensor.address, tensor.shape, tensor.dtype)
