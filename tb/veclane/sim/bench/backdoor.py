"""Filling and reading the unified buffer through the hierarchy, in no simulated time."""

from cocotb.handle import HierarchyObject, Immediate

from .ports import Violation, lookup


class BufferBackdoor:
    """The rows of the buffer's RAMs, in address order."""

    def __init__(self, dut: HierarchyObject, *, rams: int, row_bytes: int) -> None:
        buffer = lookup(dut, "buffer")
        arrays = [lookup(lookup(buffer, f"ram_{n}"), "mem") for n in range(rams)]
        self._rows = [array[row] for row in range(len(arrays[0])) for array in arrays]
        self._row_bytes = row_bytes

    def fill(self, contents: bytes) -> None:
        size = self._row_bytes
        if len(contents) != len(self._rows) * size or len(self._rows[0]) != 8 * size:
            raise Violation("the buffer's RAMs do not have the size that the Config gives")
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
                raise Violation(f"the lane left an unknown value at UB byte {address:#x}") from None
        return bytes(contents)
