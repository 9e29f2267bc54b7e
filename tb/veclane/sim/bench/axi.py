"""The timed memory on the AXI4 port. ``harness/axi.h`` does the same, cycle for cycle.

``step`` runs at a rising edge: it takes the transfers of that edge, drives the inputs for the
next one, and says what the cycle was spent on. The bus monitor ends the run at an illegal burst.
"""

from collections import deque

from cocotb.handle import HierarchyObject

from veclane.isa.program import BusError
from veclane.isa.sparse import PAGE_BYTES, SparseMemory

from . import pauses
from .ports import Input, Output

#: A transfer took place.
MOVED = 1
#: The memory is keeping the lane waiting, by its latency or by a pause.
OWING = 2

_OKAY = 0
_ZEROS = bytes(PAGE_BYTES)


class _AddressChannel:
    def __init__(self, dut: HierarchyObject, channel: str, bus_bytes: int) -> None:
        prefix = f"m_axi_{channel}"
        self._bus_bytes = bus_bytes
        self.valid = Output(dut, f"{prefix}valid")
        self.ready = Input(dut, f"{prefix}ready")
        self._address = Output(dut, f"{prefix}addr")
        self._len = Output(dut, f"{prefix}len")

    def burst(self) -> tuple[int, int]:
        """The address and the bytes of the burst on offer."""
        return self._address.read(), (self._len.read() + 1) * self._bus_bytes


class ReadPort:
    """A read takes its data when its address is accepted: the earliest that AXI allows."""

    def __init__(self, dut: HierarchyObject, gm: SparseMemory, latency: int) -> None:
        self._pages = gm.pages
        self._latency = latency
        self._valid = Input(dut, "m_axi_rvalid")
        self._ready = Output(dut, "m_axi_rready")
        self._data = Input(dut, "m_axi_rdata")
        self._last = Input(dut, "m_axi_rlast")
        self._response = Input(dut, "m_axi_rresp")
        self._bus_bytes = self._data.width // 8
        self._address = _AddressChannel(dut, "ar", self._bus_bytes)
        self._bursts: deque[tuple[int, int, bytes | bytearray]] = deque()
        self._sent = 0
        self.beats = 0
        self.error = BusError()

    @property
    def open(self) -> int:
        return len(self._bursts)

    def step(self, now: int, paused: int) -> int:
        spent = 0
        if self._address.valid.read():
            if self._address.ready.value:
                address, span = self._address.burst()
                number, offset = divmod(address, PAGE_BYTES)
                data = self._pages.get(number, _ZEROS)[offset : offset + span]
                self._bursts.append((now + self._latency, address, data))
                spent = MOVED
            else:
                spent = OWING
        self._address.ready.write(not paused & pauses.AR)

        if self._valid.value:
            if not self._ready.read():
                return spent
            spent |= MOVED
            self.beats += 1
            if self._last.value:
                self._bursts.popleft()
                self._sent = 0
        if self._bursts:
            due, address, data = self._bursts[0]
            spent |= OWING
            if due <= now + 1 and not paused & pauses.R:
                start, self._sent = self._sent, self._sent + self._bus_bytes
                self._data.write(int.from_bytes(data[start : self._sent], "little"))
                self._last.write(self._sent == len(data))
                error = self.error
                self._response.write(error.response if address + start in error.place else _OKAY)
                self._valid.write(1)
                return spent
        self._valid.write(0)
        return spent


class WritePort:
    """A write lands when its response is taken: the latest that AXI allows."""

    def __init__(self, dut: HierarchyObject, gm: SparseMemory, latency: int) -> None:
        self._pages = gm.pages
        self._latency = latency
        self._valid = Output(dut, "m_axi_wvalid")
        self._ready = Input(dut, "m_axi_wready")
        self._data = Output(dut, "m_axi_wdata")
        self._strobes = Output(dut, "m_axi_wstrb")
        self._last = Output(dut, "m_axi_wlast")
        self._response_valid = Input(dut, "m_axi_bvalid")
        self._response = Input(dut, "m_axi_bresp")
        self._response_ready = Output(dut, "m_axi_bready")
        self._bus_bytes = len(self._strobes.bits())
        self._address = _AddressChannel(dut, "aw", self._bus_bytes)
        self._addresses: deque[tuple[int, int]] = deque()
        # Beats as (mask, data, last). They may come before their address.
        self._loose: deque[tuple[int, int, int]] = deque()
        self._joined: list[tuple[int, int]] = []
        self._complete: deque[tuple[int, int, list[tuple[int, int]]]] = deque()
        self.beats = 0
        self.error = BusError()

    @property
    def open(self) -> int:
        return len(self._addresses) + len(self._complete)

    @property
    def beats_without_address(self) -> int:
        return len(self._loose)

    def step(self, now: int, paused: int) -> int:
        spent = 0
        if self._address.valid.read():
            if self._address.ready.value:
                self._addresses.append(self._address.burst())
                spent = MOVED
            else:
                spent = OWING
        if self._valid.read():
            if self._ready.value:
                self._loose.append(self._beat())
                self.beats += 1
                spent |= MOVED
            else:
                spent |= OWING
        self._address.ready.write(not paused & pauses.AW)
        self._ready.write(not paused & pauses.W)
        while self._addresses and self._loose:
            self._join(now)

        if self._response_valid.value:
            if not self._response_ready.read():
                return spent
            spent |= MOVED
            self._land()
        if self._complete:
            due, address, beats = self._complete[0]
            broken, end = self.error.place, address + len(beats) * self._bus_bytes
            fails = address < broken.stop and broken.start < end
            self._response.write(self.error.response if fails else _OKAY)
            self._response_valid.write(due <= now + 1 and not paused & pauses.B)
            return spent | OWING
        self._response_valid.write(0)
        return spent

    def _beat(self) -> tuple[int, int, int]:
        strobes = f"{self._strobes.read():0{self._bus_bytes}b}"
        mask_bits = strobes.replace("0", "0" * 8).replace("1", "1" * 8)
        bits = self._data.bits()
        if "X" in bits or "Z" in bits:
            # A byte without its strobe is no part of the payload.
            bits = "".join(b if m == "1" else "0" for b, m in zip(bits, mask_bits, strict=True))
        return int(mask_bits, 2), self._data.known(bits), self._last.read()

    def _join(self, now: int) -> None:
        mask, data, last = self._loose.popleft()
        self._joined.append((mask, data))
        if last:
            address, _ = self._addresses.popleft()
            self._complete.append((now + self._latency, address, self._joined))
            self._joined = []

    def _land(self) -> None:
        _, address, beats = self._complete.popleft()
        number, offset = divmod(address, PAGE_BYTES)
        if (page := self._pages.get(number)) is None:
            page = self._pages[number] = bytearray(PAGE_BYTES)
        for mask, data in beats:
            word = slice(offset, offset + self._bus_bytes)
            merged = int.from_bytes(page[word], "little") & ~mask | data & mask
            page[word] = merged.to_bytes(self._bus_bytes, "little")
            offset = word.stop
