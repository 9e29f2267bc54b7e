"""GM behind cocotbext-axi's slave, with responses that can be made to fail."""

import warnings
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from cocotbext.axi import AxiBus, AxiResp, AxiSlave

from veclane.isa.sparse import SparseMemory

warnings.filterwarnings("ignore", category=DeprecationWarning, module=r"cocotbext\.axi")


@dataclass(frozen=True)
class Injection:
    """The read beat, or the write response, that fails. ``position`` counts from 0."""

    channel: Literal["m_axi_r", "m_axi_b"]
    position: int
    response: AxiResp


class Ram:
    """Answers an access to the ``broken`` bytes with ``error``.

    If ``allowed`` is set, each access outside it is noted in ``strays``.
    """

    def __init__(self, dut: Any) -> None:
        self.contents = SparseMemory()
        self.broken = range(0)
        self.error: int = AxiResp.SLVERR
        self.allowed: list[range] | None = None
        self.strays: list[str] = []

        slave: Any = AxiSlave(AxiBus.from_prefix(dut, "m_axi"), dut.clk, dut.rst, target=self)
        reads, writes = slave.read_if, slave.write_if
        self.channels: dict[str, Any] = {
            "m_axi_ar": reads.ar_channel,
            "m_axi_r": reads.r_channel,
            "m_axi_aw": writes.aw_channel,
            "m_axi_w": writes.w_channel,
            "m_axi_b": writes.b_channel,
        }
        self._all_ones = (1 << len(dut.m_axi_rdata)) - 1
        self.inject(None)
        self._intercept("m_axi_r", "rresp")
        self._intercept("m_axi_b", "bresp")

    def inject(self, injection: Injection | None) -> None:
        """Count the responses from now on, and fail one. A read beat then has inverted data."""
        self._injection, self._position = injection, 0

    async def read(self, address: int, length: int) -> bytes:
        """For the slave. A bus word has only to overlap what is allowed."""
        if self.allowed is not None and not any(
            _overlaps(p, address, length) for p in self.allowed
        ):
            self.strays.append(f"read of {length} bytes at {address:#x}")
        self._require_sound(address, length)
        return self.contents.read(address, length).tobytes()

    async def write(self, address: int, data: bytes) -> None:
        """For the slave."""
        stop, allowed = address + len(data), self.allowed
        if allowed is not None and not any(p.start <= address and stop <= p.stop for p in allowed):
            self.strays.append(f"write of {len(data)} bytes at {address:#x}")
        self._require_sound(address, len(data))
        self.contents.write(address, np.frombuffer(data, np.uint8))

    def _require_sound(self, address: int, length: int) -> None:
        """The slave turns any exception into SLVERR."""
        if _overlaps(self.broken, address, length):
            raise OSError(f"address {address:#x} is broken")

    def _intercept(self, channel: str, field: str) -> None:
        send = self.channels[channel].send

        async def send_altered(answer: Any) -> None:
            if getattr(answer, field) != AxiResp.OKAY:
                setattr(answer, field, self.error)
            if (injection := self._injection) and injection.channel == channel:
                if self._position == injection.position:
                    setattr(answer, field, injection.response)
                    if channel == "m_axi_r":
                        answer.rdata ^= self._all_ones
                self._position += 1
            await send(answer)

        self.channels[channel].send = send_altered


def _overlaps(place: range, address: int, length: int) -> bool:
    return max(place.start, address) < min(place.stop, address + length)
