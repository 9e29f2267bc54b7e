"""Filling and reading the unified buffer through the hierarchy, in no simulated time."""

from typing import Any, Self

from cocotb.handle import ArrayObject, Immediate

from veclane.isa.config import Config, ram_bytes, ram_count
from veclane.sim.errors import SimulationError


class BufferBackdoor:
    """The rows of the buffer's RAMs, in address order."""

    def __init__(self, rows: list[Any], row_bytes: int) -> None:
        self._rows, self._row_bytes = rows, row_bytes

    @classmethod
    def find(cls, dut: Any, config: Config) -> Self | None:
        """None unless the design has the arrays ``buffer.ram_N.mem``, in the generated shape."""
        rams, row_bytes = ram_count(config), ram_bytes(config)
        depth = config.ub_bytes // (rams * row_bytes)
        try:
            arrays = [dut["buffer"][f"ram_{n}"]["mem"] for n in range(rams)]
        except (KeyError, TypeError):
            return None
        for array in arrays:
            is_deep_enough = isinstance(array, ArrayObject) and sorted(array.range) == [
                *range(depth)
            ]
            if not is_deep_enough or len(array[0]) != 8 * row_bytes:
                return None
        return cls([array[row] for row in range(depth) for array in arrays], row_bytes)

    def fill(self, contents: bytes) -> None:
        size = self._row_bytes
        for n, row in enumerate(self._rows):
            row.set(Immediate(int.from_bytes(contents[n * size : (n + 1) * size], "little")))

    def read(self) -> bytes:
        contents = bytearray()
        for row in self._rows:
            bits = str(row.get())
            try:
                contents += int(bits, 2).to_bytes(self._row_bytes, "little")
            except ValueError:
                address = len(contents) + (len(bits) - len(bits.rstrip("01"))) // 8
                problem = f"the lane left an unknown value at UB byte {address:#x}"
                raise SimulationError(problem) from None
        return bytes(contents)
