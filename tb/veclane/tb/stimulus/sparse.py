"""Data for tables that are too large to fill, so that a read from a wrong place shows."""

import numpy as np

from veclane.isa.config import Config
from veclane.isa.sparse import PAGE_BYTES, SparseMemory
from veclane.kernel import Kernel
from veclane.kernel.kernel import recording_of
from veclane.kernel.lowering import lower
from veclane.model.machine import Machine
from veclane.model.state import Addresses, GlobalMemory

from .dice import Dice

#: Longer than any element, and a whole part of a page.
_RUN_BYTES = 8


class _Watched(GlobalMemory):
    """Notes each address that is read."""

    def __init__(self, contents: SparseMemory) -> None:
        super().__init__(contents, range(0))
        self.addresses: set[int] = set()

    def read(self, addresses: Addresses, dtype: np.dtype) -> np.ndarray:
        self.addresses.update(addresses.tolist())
        return super().read(addresses, dtype)


def fill_pages_read(kernel: Kernel, dice: Dice, address_bits: int) -> None:
    """Put noise wherever the kernel reads a page that holds nothing."""
    program, recording = lower(kernel), recording_of(kernel)
    ub_bytes = 1 << (recording.ub_bytes - 1).bit_length()
    machine = Machine(program.image, Config(ub_bytes=ub_bytes, address_bits=address_bits))
    machine.state.gm = gm = _Watched(program.image.gm)
    for command in program.commands:
        machine.step(command)
    end = recording.progress.gm_end
    for address in sorted(gm.addresses):
        if address // PAGE_BYTES not in program.image.gm.pages:
            start = address - address % _RUN_BYTES
            recording.gm.write(start, dice.noise(min(_RUN_BYTES, end - start)))
