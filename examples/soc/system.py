"""The system: a VexRiscv, LiteDRAM with one DDR3 part, and the lane."""

from litedram.modules import MT41K64M16
from litedram.phy.model import SDRAMPHYModel
from litex.build.generic_platform import Pins, Subsignal
from litex.build.io import CRG
from litex.build.sim import SimPlatform
from litex.gen import LiteXModule
from litex.soc.integration.soc import SoCRegion
from litex.soc.integration.soc_core import SoCCore
from litex.soc.interconnect.axi import AXIInterface, AXILiteInterface
from litex.soc.interconnect.csr_eventmanager import EventManager, EventSourceLevel
from migen import ClockSignal, Instance, ResetSignal

from bridge import BankBridge
from veclane.sim import Config

CLOCK_MHZ = 100
PART = MT41K64M16(CLOCK_MHZ * 1e6, "1:4")
PART_BITS = 16
#: The lane sees the DRAM's 128 MiB from address 0, and nothing else.
ADDRESS_BITS = 27
LANE_REGISTERS = SoCRegion(origin=0x8000_0000, size=0x1000, cached=False)

_SERIAL = [
    Subsignal(f"{end}_{name}", Pins(width))
    for end in ("source", "sink")
    for name, width in {"valid": 1, "ready": 1, "data": 8}.items()
]
_ADDRESS = "valid ready addr len size burst"
_MASTER = {"aw": _ADDRESS, "w": "valid ready data strb last", "ar": _ADDRESS}
_MASTER |= {"b": "valid ready resp id", "r": "valid ready data resp last id"}
_SLAVE = {"aw": "valid ready addr", "w": "valid ready data strb", "ar": "valid ready addr"}
_SLAVE |= {"b": "valid ready resp", "r": "valid ready data resp"}


class Lane(LiteXModule):
    """An instance of ``veclane.v``. Its command stream is not used."""

    def __init__(self, config: Config) -> None:
        self.registers = AXILiteInterface(data_width=32, address_width=32)
        self.memory = AXIInterface(8 * config.bus_bytes, config.address_bits)
        self.ev = EventManager()
        self.ev.job = EventSourceLevel()
        self.ev.finalize()
        self.specials += Instance(
            "veclane",
            i_clk=ClockSignal(),
            i_rst=ResetSignal(),
            o_irq=self.ev.job.trigger,
            i_s_axis_cmd_tvalid=0,
            **_ports("s_axil", self.registers, _SLAVE, is_master=False),
            **_ports("m_axi", self.memory, _MASTER, is_master=True),
        )


class System(SoCCore):
    """``dram_words`` are what the DRAM holds from its start."""

    def __init__(self, config: Config, dram_words: list[int]) -> None:
        pins = [("sys_clk", 0, Pins(1)), ("serial", 0, *_SERIAL)]
        platform = SimPlatform("SIM", pins)
        self.crg = CRG(platform.request("sys_clk"))
        super().__init__(
            platform,
            clk_freq=int(CLOCK_MHZ * 1e6),
            cpu_type="vexriscv",
            integrated_rom_size=0x10000,
            uart_name="sim",
            timer_uptime=True,
        )
        self.ddrphy = SDRAMPHYModel(
            PART, data_width=PART_BITS, clk_freq=self.sys_clk_freq, init=dram_words
        )
        self.add_sdram("sdram", self.ddrphy, PART)

        self.lane = Lane(config)
        self.bridge = BankBridge(self.lane.memory, self.sdram)
        self.bus.add_slave("lane_registers", self.lane.registers, LANE_REGISTERS)
        self.irq.add("lane")


def _ports(
    prefix: str, bus: object, channels: dict[str, str], *, is_master: bool
) -> dict[str, object]:
    ports = {}
    for channel, names in channels.items():
        sends = (channel in ("aw", "w", "ar")) == is_master
        for name in names.split():
            direction = "o" if sends != (name == "ready") else "i"
            ports[f"{direction}_{prefix}_{channel}{name}"] = getattr(getattr(bus, channel), name)
    return ports
