"""What a bench sends to the lane. ``harness/drivers.h`` does the same, cycle for cycle."""

from collections import deque

from cocotb.handle import HierarchyObject

from . import pauses
from .axi import MOVED, OWING
from .ports import Input, Output, Violation


class CommandSource:
    """Offers the beats of the commands back to back."""

    def __init__(self, dut: HierarchyObject) -> None:
        self._valid = Input(dut, "s_axis_cmd_tvalid")
        self._ready = Output(dut, "s_axis_cmd_tready")
        self._data = Input(dut, "s_axis_cmd_tdata")
        self._last = Input(dut, "s_axis_cmd_tlast")
        self._beats: deque[bytes] = deque()
        self.sent = 0
        self.first_cycle = 0

    def queue(self, stream: bytes) -> None:
        self.sent = self.first_cycle = 0
        size = 1 + self._data.width // 8
        self._beats.extend(stream[at : at + size] for at in range(0, len(stream), size))

    def step(self, now: int) -> int:
        spent = 0
        if self._valid.value:
            if not self._ready.read():
                return 0
            spent = MOVED
            self.sent += self._last.value
            self.first_cycle = self.first_cycle or now
        self._valid.write(bool(self._beats))
        if self._beats:
            beat = self._beats.popleft()
            self._last.write(beat[0])
            self._data.write(int.from_bytes(beat[1:], "little"))
        return spent


class RegisterWriter:
    """Makes the queued writes one at a time. Its channels pause when the memory's do."""

    def __init__(self, dut: HierarchyObject) -> None:
        self._address = Input(dut, "s_axil_awaddr")
        self._data = Input(dut, "s_axil_wdata")
        self._requests = {
            channel: (Input(dut, f"s_axil_{name}valid"), Output(dut, f"s_axil_{name}ready"))
            for channel, name in ((pauses.AW, "aw"), (pauses.W, "w"))
        }
        self._answered = Output(dut, "s_axil_bvalid")
        self._wanted = Input(dut, "s_axil_bready")
        self._response = Output(dut, "s_axil_bresp")
        Input(dut, "s_axil_wstrb").write(0b1111)
        self._unsent = pauses.AW | pauses.W
        self.queue: deque[tuple[int, int]] = deque()

    def step(self, paused: int) -> int:
        spent = 0
        for valid, ready in self._requests.values():
            if valid.value and ready.read():
                valid.write(0)
                spent = MOVED
        if self._wanted.value and self._answered.read():
            offset, _ = self.queue.popleft()
            if response := self._response.read():
                raise Violation(f"a write to offset {offset:#x} got the AXI error {response}")
            self._unsent, spent = pauses.AW | pauses.W, MOVED
        self._wanted.write(bool(self.queue) and not paused & pauses.B)
        if not self.queue:
            return spent

        offset, value = self.queue[0]
        self._address.write(offset)
        self._data.write(value)
        for channel, (valid, _) in self._requests.items():
            if self._unsent & channel & ~paused:
                valid.write(1)
        self._unsent &= paused
        return spent | (OWING if self._unsent else 0)
