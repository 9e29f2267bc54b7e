"""The harness of `run` and `regress`: a timed memory and two bus drivers, in SystemVerilog.

Both simulators compile the same text, and so give the same cycles. Python controls it through a
few of its variables, and hands it bulk data in files.
"""

from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path
from typing import Protocol

from veclane.io.templates import render
from veclane.isa.config import Config, command_bus_bytes
from veclane.isa.program import BusError
from veclane.isa.registers import REGISTER_BITS
from veclane.isa.sparse import PAGE_BYTES, SparseMemory

from ..buses import REGISTER_TIMEOUT, WATCHED, Activity, Backdoor
from ..design import Watcher
from ..dram import model as dram
from ..memory import Memory

MODULE = "veclane_harness"

#: Each page is its number in 8 little-endian bytes, and then its contents.
GM_FILE = "gm.bin"
_COMMANDS_FILE = "commands.bin"
_WRITES_FILE = "writes.bin"
_PAGE_NUMBER_BYTES = 8


class Link(Protocol):
    """How a back end reaches the harness in its simulator."""

    folder: Path
    """The simulator's working folder."""

    def poke(self, **values: int) -> None: ...
    def peek(self, *names: str) -> list[int]: ...

    async def run(self) -> None:
        """Let the clock run until the harness toggles ``done``."""

    def load_gm(self) -> None:
        """Have GM start from `GM_FILE`."""

    def save_gm(self) -> None:
        """Bring `GM_FILE` up to date."""

    def backdoor(self, config: Config) -> Backdoor | None: ...


class Harness:
    """The lane's `Buses`, as the harness serves them."""

    streams_without_gaps = True

    def __init__(self, link: Link, memory: Memory) -> None:
        self._link = link
        self.backdoor = link.backdoor
        threshold = int(memory.stall * 2**32)
        link.poke(latency=memory.latency, stall_threshold=threshold, rng=memory.seed)
        self._has_dram = memory.device is not None
        if memory.device:
            link.poke(has_dram=1, **dram.parameters(memory.device, memory.clock_mhz))
        [self._beat_bytes] = link.peek("command_beat_bytes")
        self.load_gm(SparseMemory(), BusError())

    def send(self, packets: Sequence[bytes]) -> None:
        """``$fread`` is big-endian. So a beat is a byte for ``tlast``, then its data in reverse."""
        size = self._beat_bytes
        beats = (
            bytes([end == len(packet)]) + packet[end - size : end][::-1]
            for packet in packets
            for end in range(size, len(packet) + 1, size)
        )
        self._write_file(_COMMANDS_FILE, beats)
        self._link.poke(has_new_commands=1)

    def post_writes(self, writes: Sequence[tuple[int, int]]) -> None:
        records = ((offset << REGISTER_BITS | value).to_bytes(8) for offset, value in writes)
        self._write_file(_WRITES_FILE, records)
        self._link.poke(has_new_writes=1)

    async def read(self, offset: int) -> tuple[int, int] | None:
        self._link.poke(s_axil_araddr=offset, s_axil_arvalid=1, is_reading=1)
        return await self._answer(REGISTER_TIMEOUT)

    async def poll(self, offset: int, mask: int, cycles: int) -> tuple[int, int] | None:
        self._link.poke(s_axil_araddr=offset, poll_mask=mask, poll_cycles=cycles)
        self._link.poke(read_value=mask, read_response=0)
        return await self._answer(cycles + REGISTER_TIMEOUT)

    async def _answer(self, cycles: int) -> tuple[int, int] | None:
        await self.advance(cycles, cycles)
        is_reading, value, response = self._link.peek("is_reading", "read_value", "read_response")
        return None if is_reading else (value, response)

    async def advance(self, cycles: int, idle_limit: int) -> None:
        self._link.poke(elapsed=0, cycle_limit=cycles, idle_limit=idle_limit)
        await self._link.run()

    def activity(self) -> Activity:
        return Activity(*self._link.peek(*Activity._fields))

    def load_gm(self, gm: SparseMemory, error: BusError) -> None:
        pages = (n.to_bytes(_PAGE_NUMBER_BYTES, "little") + page for n, page in gm.pages.items())
        self._write_file(GM_FILE, pages)
        self._link.load_gm()
        # A host may also write to GM while the lane runs, and a restart would drop its requests.
        seen = self.activity()
        self._link.poke(
            restarts_dram=int(self._has_dram and not seen.open_reads + seen.open_writes)
        )
        place = error.place
        self._link.poke(error_start=place.start, error_stop=place.stop, error_code=error.response)

    def read_gm(self) -> SparseMemory:
        self._link.save_gm()
        gm = SparseMemory()
        with (self._link.folder / GM_FILE).open("rb") as file:
            while number := file.read(_PAGE_NUMBER_BYTES):
                gm.pages[int.from_bytes(number, "little")] = bytearray(file.read(PAGE_BYTES))
        return gm

    def _write_file(self, name: str, records: Iterable[bytes]) -> None:
        # To truncate it instead would make ext4 write the new contents to the disk at once.
        (path := self._link.folder / name).unlink(missing_ok=True)
        with path.open("wb") as file:
            file.writelines(records)


def driven_ports(config: Config) -> dict[str, int]:
    """The lane's inputs besides the clock and the reset, with their widths."""
    payloads = {
        "m_axi_ar": {"ready": 1},
        "m_axi_r": {"valid": 1, "id": 1, "data": 8 * config.bus_bytes, "resp": 2, "last": 1},
        "m_axi_aw": {"ready": 1},
        "m_axi_w": {"ready": 1},
        "m_axi_b": {"valid": 1, "id": 1, "resp": 2},
        "s_axis_cmd_t": {"valid": 1, "data": 8 * command_bus_bytes(config), "last": 1},
        "s_axil_ar": {"valid": 1, "addr": 12, "prot": 3},
        "s_axil_r": {"ready": 1},
        "s_axil_aw": {"valid": 1, "addr": 12, "prot": 3},
        "s_axil_w": {"valid": 1, "data": REGISTER_BITS, "strb": REGISTER_BITS // 8},
        "s_axil_b": {"ready": 1},
    }
    return {channel + name: w for channel, ports in payloads.items() for name, w in ports.items()}


@cache
def watcher(config: Config, storage: Path) -> Watcher:
    """``storage`` is the back end's file with the tasks ``gm_read`` and ``gm_write``."""
    files = {"gm": GM_FILE, "commands": _COMMANDS_FILE, "writes": _WRITES_FILE}
    text = render(
        Path(__file__).with_name("harness.sv"),
        module=MODULE,
        bus_bytes=config.bus_bytes,
        stream_bytes=command_bus_bytes(config),
        page_bytes=PAGE_BYTES,
        ports=driven_ports(config),
        activity=Activity._fields,
        watched=WATCHED,
        storage=render(storage, module=MODULE, files=files),
        dram=dram.text(),
        files=files,
    )
    return Watcher(MODULE, text)
