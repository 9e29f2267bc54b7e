"""GM as cocotbext-axi's own RAM, in which any one response can be made to fail."""

import sys
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal, Protocol

from cocotbext.axi import AxiBus, AxiRam, AxiResp
from cocotbext.axi.sparse_memory import SparseMemory

from .traffic import End


class Gm(Protocol):
    """What the bench needs of anything that serves ``m_axi``."""

    store: SparseMemory

    @property
    def ends(self) -> Mapping[str, End]:
        """By channel, such as ``"m_axi_ar"``."""
        ...

    def __init__(self, dut: Any) -> None: ...


def empty_store(dut: Any) -> SparseMemory:
    return SparseMemory(min(1 << len(dut.m_axi_araddr), sys.maxsize))


@dataclass(frozen=True)
class Injection:
    """The read beat, or the write response, that fails. ``position`` counts from 0."""

    channel: Literal["m_axi_r", "m_axi_b"]
    position: int
    response: AxiResp


class Ram:
    """A read beat that fails carries inverted data."""

    def __init__(self, dut: Any) -> None:
        self.store = empty_store(dut)
        ram: Any = AxiRam(AxiBus.from_prefix(dut, "m_axi"), dut.clk, dut.rst, mem=self.store)
        reads, writes = ram.read_if, ram.write_if
        self.ends: dict[str, Any] = {
            "m_axi_ar": reads.ar_channel,
            "m_axi_r": reads.r_channel,
            "m_axi_aw": writes.aw_channel,
            "m_axi_w": writes.w_channel,
            "m_axi_b": writes.b_channel,
        }
        self._all_ones = (1 << len(dut.m_axi_rdata)) - 1
        self._injection: Injection | None = None
        self._position = 0
        self._intercept("m_axi_r")
        self._intercept("m_axi_b")

    def inject(self, injection: Injection | None) -> None:
        """Count the responses from now on, and fail one."""
        self._injection, self._position = injection, 0

    def _intercept(self, channel: str) -> None:
        send = self.ends[channel].send

        async def send_or_fail(answer: Any) -> None:
            if (injection := self._injection) and injection.channel == channel:
                if self._position == injection.position:
                    self._spoil(answer, injection)
                self._position += 1
            await send(answer)

        self.ends[channel].send = send_or_fail

    def _spoil(self, answer: Any, injection: Injection) -> None:
        if injection.channel == "m_axi_r":
            answer.rresp = injection.response
            answer.rdata ^= self._all_ones
        else:
            answer.bresp = injection.response
