"""GM behind cocotbext-axi's slave, with guard rails and addresses that fail."""

from typing import Any

import numpy as np
from cocotbext.axi import AxiBus, AxiResp, AxiSlave

from veclane.isa.sparse import SparseMemory


class GuardedMemory:
    """Notes each access outside ``allowed``, and answers those to ``broken`` with ``error``."""

    def __init__(self, dut: Any) -> None:
        self.contents = SparseMemory()
        self.allowed: list[range] = []
        self.strays: list[str] = []
        self.broken = range(0)
        self.error = AxiResp.SLVERR

        slave: Any = AxiSlave(AxiBus.from_prefix(dut, "m_axi"), dut.clk, dut.rst, target=self)
        reads, writes = slave.read_if, slave.write_if
        self.channels = [
            *(reads.ar_channel, reads.r_channel),
            *(writes.aw_channel, writes.w_channel, writes.b_channel),
        ]
        self._recode(reads.r_channel, "rresp")
        self._recode(writes.b_channel, "bresp")

    async def read(self, address: int, length: int) -> bytes:
        if not any(_overlaps(place, address, length) for place in self.allowed):
            self.strays.append(f"read of {length} bytes at {address:#x}")
        self._require_sound(address, length)
        return self.contents.read(address, length).tobytes()

    async def write(self, address: int, data: bytes) -> None:
        if not any(
            address in place and address + len(data) <= place.stop for place in self.allowed
        ):
            self.strays.append(f"write of {len(data)} bytes at {address:#x}")
        self._require_sound(address, len(data))
        self.contents.write(address, np.frombuffer(data, np.uint8))

    def _require_sound(self, address: int, length: int) -> None:
        if _overlaps(self.broken, address, length):
            raise OSError(f"address {address:#x} is broken")

    def _recode(self, channel: Any, field: str) -> None:
        """The slave turns any exception into SLVERR: put ``error`` in its place."""
        send = channel.send

        async def send_recoded(response: Any) -> None:
            if getattr(response, field) != AxiResp.OKAY:
                setattr(response, field, self.error)
            await send(response)

        channel.send = send_recoded


def _overlaps(place: range, address: int, length: int) -> bool:
    return max(place.start, address) < min(place.stop, address + length)
