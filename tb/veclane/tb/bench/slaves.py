"""Memories that are as awkward as the AXI specification allows.

They take aligned INCR bursts of full beats, with any ID. A read takes each beat's data as it is
sent, and a write lands with its response.
"""

import random
from collections import Counter, deque
from collections.abc import Sequence
from dataclasses import dataclass, field
from types import SimpleNamespace
from typing import Any

import cocotb
import numpy as np
from cocotb.triggers import RisingEdge

from veclane.isa.sparse import SparseMemory

from .ports import Input, Output

_REQUESTS = ("ar", "aw", "w")


@dataclass(eq=False)
class Burst:
    """An address that has been taken, and not answered in full."""

    id: int
    address: int
    beats: int
    accepted: int
    due: int
    data: list[tuple[int, int]] = field(default_factory=list)
    """A write's beats so far, as data and strobes."""


class Slave:
    """Takes everything at once, without limit, and answers in order. The others vary it."""

    def __init__(self, dut: Any) -> None:
        self.contents = SparseMemory()
        self.channels = {f"m_axi_{n}": SimpleNamespace(pause=False) for n in (*_REQUESTS, "r", "b")}
        self.reads: list[Burst] = []
        self.writes: list[Burst] = []
        self.early: deque[tuple[int, int, int]] = deque()
        """Beats whose address has not been taken, as data, strobes and last."""
        self.overtakes: Counter[str] = Counter()
        """How often a burst was answered while an older one was not, as in "read before write"."""
        self.rng = random.Random(0)

        inputs = "arready awready wready rvalid rid rdata rresp rlast bvalid bid bresp"
        outputs = "arvalid arid araddr arlen awvalid awid awaddr awlen wvalid wdata wstrb wlast"
        self._in = {name: Input(dut, f"m_axi_{name}") for name in inputs.split()}
        self._out = {n: Output(dut, f"m_axi_{n}") for n in (*outputs.split(), "rready", "bready")}
        self._bus_bytes = len(dut.m_axi_wstrb)
        self._now = 0
        cocotb.start_soon(self._run(dut))

    def takes(self, offered: set[str]) -> set[str]:
        """Of "ar", "aw" and "w", those to be ready on. A valid is waiting on those ``offered``."""
        return set(_REQUESTS)

    def delay(self) -> int:
        """The least cycles for which to keep a burst."""
        return 0

    def candidates(self, bursts: Sequence[Burst]) -> Sequence[Burst]:
        """Of the open bursts of one direction, those that may be answered, best first."""
        return bursts[:1]

    def filling(self) -> Burst | None:
        """The write that the next beat belongs to, if its address has been taken."""
        return next((burst for burst in self.writes if len(burst.data) < burst.beats), None)

    def is_answering(self) -> bool:
        return bool(self._in["rvalid"].value or self._in["bvalid"].value)

    def paused(self, channel: str) -> bool:
        return self.channels[f"m_axi_{channel}"].pause

    async def _run(self, dut: Any) -> None:
        edge, reset = RisingEdge(dut.clk), Output(dut, "rst")
        while True:
            await edge
            self._now += 1
            if reset.bits() != "0":
                self.reads, self.writes, self.early = [], [], deque()
                for port in self._in.values():
                    port.write(0)
                continue
            offered = self._take_requests()
            self._answer("r", self.reads)
            self._answer("b", self.writes)
            ready = self.takes(offered)
            for channel in _REQUESTS:
                self._in[f"{channel}ready"].write(channel in ready and not self.paused(channel))

    def _take_requests(self) -> set[str]:
        """Returns the channels on which a valid is left waiting."""
        valid = {channel for channel in _REQUESTS if self._out[f"{channel}valid"].read()}
        taken = {channel for channel in valid if self._in[f"{channel}ready"].value}
        for channel, bursts in ("ar", self.reads), ("aw", self.writes):
            if channel in taken:
                id_, address, length = self._read(channel, "id", "addr", "len")
                bursts.append(Burst(id_, address, length + 1, self._now, self._now + self.delay()))
        if "w" in taken:
            data, strobes, last = self._read("w", "data", "strb", "last")
            self.early.append((data, strobes, last))
        while self.early and (burst := self.filling()):
            burst.data.append(self.early.popleft()[:2])
        return valid - taken

    def _read(self, channel: str, *fields: str) -> list[int]:
        return [self._out[channel + name].read() for name in fields]

    def _answer(self, channel: str, bursts: list[Burst]) -> None:
        valid = self._in[f"{channel}valid"]
        if valid.value and not self._out[f"{channel}ready"].read():
            return
        valid.write(0)
        for burst in () if self.paused(channel) else self.candidates(bursts):
            if burst.due <= self._now and (channel == "r" or len(burst.data) == burst.beats):
                valid.write(1)
                self._in[f"{channel}id"].write(burst.id)
                (self._send_beat if channel == "r" else self._land)(burst)
                return

    def _send_beat(self, burst: Burst) -> None:
        data = self.contents.read(burst.address, self._bus_bytes).tobytes()
        burst.address += self._bus_bytes
        burst.beats -= 1
        self._in["rdata"].write(int.from_bytes(data, "little"))
        self._in["rlast"].write(burst.beats == 0)
        if burst.beats == 0:
            self._close("read", burst, self.reads)

    def _land(self, burst: Burst) -> None:
        size = self._bus_bytes
        for n, (data, strobes) in enumerate(burst.data):
            word = self.contents.read(address := burst.address + n * size, size)
            strobed = [byte for byte in range(size) if strobes >> byte & 1]
            word[strobed] = np.frombuffer(data.to_bytes(size, "little"), np.uint8)[strobed]
            self.contents.write(address, word)
        self._close("write", burst, self.writes)

    def _close(self, kind: str, burst: Burst, bursts: list[Burst]) -> None:
        bursts.remove(burst)
        for other, open_bursts in ("read", self.reads), ("write", self.writes):
            if open_bursts and open_bursts[0].accepted < burst.accepted:
                self.overtakes[f"{kind} before {other}"] += 1


class ReadyAfterValid(Slave):
    """Keeps each ready low until it has seen the valid, so a valid that waits for it hangs."""

    def takes(self, offered: set[str]) -> set[str]:
        return offered


class AddressWithData(Slave):
    """Takes a write's address only in the same cycle as its first beat."""

    def takes(self, offered: set[str]) -> set[str]:
        if self.filling():
            return {"ar", "w"}
        both = {"aw", "w"} <= offered and not (self.paused("aw") or self.paused("w"))
        return {"ar", "aw", "w"} if both else {"ar"}


class DataFirst(Slave):
    """Takes a write's address only after its last beat."""

    def takes(self, offered: set[str]) -> set[str]:
        return {"ar", "w", "aw"} if any(last for *_, last in self.early) else {"ar", "w"}


class OneAtATime(Slave):
    """Has one transaction in flight, a read or a write, and takes data only after its address."""

    def takes(self, offered: set[str]) -> set[str]:
        if self.reads or self.writes or self.is_answering():
            return {"w"} if self.filling() else set()
        return {self.rng.choice(sorted(offered - {"w"} or {"ar", "aw"}))}

    def delay(self) -> int:
        """Often long enough for the other direction to queue up."""
        return self.rng.choice([0, 30])


class Reordering(Slave):
    """Keeps bursts for very different times, and answers the youngest that AXI lets it.

    Only the bursts of one direction and one ID stay in order. The read beats of IDs interleave.
    """

    def delay(self) -> int:
        return self.rng.choice([0, 0, 10, 80])

    def candidates(self, bursts: Sequence[Burst]) -> Sequence[Burst]:
        oldest_of_id = {burst.id: burst for burst in reversed(bursts)}
        return sorted(oldest_of_id.values(), key=lambda burst: -burst.accepted)
