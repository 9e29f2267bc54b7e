"""Data for tables that are too large to fill, so that a read from a wrong place shows."""

import numpy as np

from veclane.isa.config import Config
from veclane.isa.sparse import PAGE_BYTES, SparseMemory
from veclane.kernel import Kernel, lift, lower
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


def with_pages_read(kernel: Kernel, dice: Dice, config: Config) -> Kernel:
    """The kernel, with noise wherever it reads a page that holds nothing."""
    program = lower(kernel)
    machine = Machine(program.image, config)
    machine.state.gm = watched = _Watched(program.image.gm)
    for command in program.commands:
        machine.step(command)
    gm = program.image.gm
    for address in sorted(a for a in watched.addresses if a // PAGE_BYTES not in gm.pages):
        start = address - address % _RUN_BYTES
        gm.write(start, dice.noise(min(_RUN_BYTES, program.gm_end - start)))
    return lift(program, kernel)
