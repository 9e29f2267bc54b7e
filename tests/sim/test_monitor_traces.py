"""Each rule of the bus monitor at its edge, on ports that follow a script.

A script is a list of cycles. Each gives the ports that are not 0 in it, as integers or as
strings of bits.
"""

import re

import pytest

from veclane.hdl.ports import top_signature
from veclane.isa.command import Axis, Command, Head, MemoryBody
from veclane.isa.ops import Opcode
from veclane.isa.registers import REGISTERS, Status
from veclane.sim import monitor
from veclane.toolchain import process, tools

from .mock_lane import CONFIG

WIDTHS = {name: port.shape for name, port in top_signature(CONFIG).members.items()} | {"rst": 1}
A, B = range(0x1003, 0x1015), range(0x5000, 0x6000)
RESET, FAULT, IDLE = [{"rst": 1}], [{"irq": 1}], [{}]

PLAYER = """
module veclane;
  reg clk = 0;
  {ports}
  reg [{bits}:1] cycle;
  integer script;
  initial begin
    script = $fopen("script", "r");
    while ($fscanf(script, "%b", cycle) == 1) begin
      {{{names}}} = cycle;
      #1 clk = 1;
      #1 clk = 0;
    end
  end
endmodule
"""


@pytest.fixture(scope="module")
def broken(tmp_path_factory):
    """The rules that a script breaks, which must be in its last cycle."""
    folder, icarus = tmp_path_factory.mktemp("player"), tools.find("icarus")
    ports = "".join(f"reg [{width - 1}:0] {name};" for name, width in WIDTHS.items())
    player = PLAYER.format(ports=ports, bits=sum(WIDTHS.values()), names=",".join(WIDTHS))
    (folder / "player.sv").write_text(player + monitor.verilog(CONFIG))
    options = {"failure": "the player failed", "cwd": folder, "env": icarus.environment()}
    process.call([icarus.path, "-g2012", "player.sv"], **options)

    def bits(value, width):
        return value.zfill(width) if isinstance(value, str) else f"{value:0{width}b}"

    def run(script):
        with (folder / "script").open("w") as file:
            for cycle in RESET + script:
                print("".join(bits(cycle.get(n, 0), w) for n, w in WIDTHS.items()), file=file)
        log = process.call([icarus.path.with_name("vvp"), "a.out"], **options)
        found = re.findall(r"in cycle (\d+), bus rule '(\w+)'", log)
        since_reset = (RESET + script)[::-1].index(RESET[0])
        assert {int(cycle) for cycle, _ in found} <= {since_reset}, log
        return {rule for _, rule in found}

    return run


def beat(channel, ready=1, **payload):
    if channel in ("m_axi_ar", "m_axi_aw"):
        payload = {"size": 3, "burst": 1} | payload
    ports = {"valid": 1, "ready": ready, **payload}
    return [{channel + name: value for name, value in ports.items()}]


def packet(op, allocation, size=1):
    body = MemoryBody(allocation_start=allocation.start, allocation_end=allocation.stop)
    return Command(Head(opcode=op, rank=1), body, (Axis(size=size),)).encode()


def words(data, size):
    for at in range(0, len(data), size):
        yield int.from_bytes(data[at : at + size], "little"), int(at + size == len(data))


def stream(data):
    return [beat("s_axis_cmd_t", data=word, last=last)[0] for word, last in words(data, 8)]


def push(data, resp=0):
    script = []
    for word, last in words(data, 4):
        offset = REGISTERS["COMMAND_LAST" if last else "COMMAND_DATA"].offset
        script += beat("s_axil_w", data=word) + beat("s_axil_aw", addr=offset)
        script += beat("s_axil_b", resp=resp)
    return script


def read(address, **payload):
    return beat("m_axi_ar", addr=address, **payload)


def write(address, strobes=0xFF, **payload):
    return beat("m_axi_aw", addr=address, **payload) + beat("m_axi_w", strb=strobes, last=1)


def status(value, meanwhile=()):
    asked = beat("s_axil_ar", addr=REGISTERS["STATUS"].offset)
    return [*asked, *meanwhile, *beat("s_axil_r", data=int(value))]


LOAD_A, LOAD_B, STORE_A = packet(Opcode.LOAD, A), packet(Opcode.GATHER, B), packet(Opcode.STORE, A)
ANYWHERE = stream(packet(Opcode.LOAD, range(1 << 32))) + stream(
    packet(Opcode.STORE, range(1 << 32))
)
LITE_WRITE = beat("s_axil_aw") + beat("s_axil_w")
#: What must come before a transfer on each channel.
PRELUDES = {
    "m_axi_r": read(0),
    "m_axi_b": write(0),
    "s_axil_r": beat("s_axil_ar"),
    "s_axil_b": LITE_WRITE,
}

ALLOCATIONS = {
    "the first and last words": (stream(LOAD_A) + read(0x1000, len=2), True),
    "a word before": (stream(LOAD_A) + read(0xFF8), False),
    "a word after": (stream(LOAD_A) + read(0x1000, len=3), False),
    "the first and last bytes": (stream(STORE_A) + write(0x1000, 0xF8) + write(0x1010, 0x1F), True),
    "a byte before": (stream(STORE_A) + write(0x1000, 0x04), False),
    "a byte after": (stream(STORE_A) + write(0x1010, 0x20), False),
    "no byte, elsewhere": (stream(STORE_A) + write(0x1018, 0), False),
    "data before its address": (stream(STORE_A) + write(0x1010, 0x20)[::-1], False),
    "a write by a reader": (stream(LOAD_A) + write(0x1008), False),
    "a read by a writer": (stream(STORE_A) + read(0x1008), False),
    "in order": (stream(LOAD_A) + stream(LOAD_B) + read(0x1000) + read(B[0]), True),
    "out of order": (stream(LOAD_A) + stream(LOAD_B) + read(B[0]) + read(0x1000), False),
    "half a command": (stream(LOAD_A)[:-1] + read(0x1000), False),
    "too long a command": (stream(LOAD_A + bytes(320)) + read(0x1000), False),
    "after too long a command": (stream(LOAD_B * 9) + stream(LOAD_A) + read(0x1000), True),
    "an empty tile": (stream(packet(Opcode.LOAD, A, size=0)) + read(0x1000), False),
    "an empty allocation": (stream(packet(Opcode.LOAD, A[:0])) + read(0x1000), False),
    "pushed": (push(LOAD_A) + read(0x1000), True),
    "a refused push": (push(LOAD_A, resp=2) + read(0x1000), False),
    "a push begun in a stream's packet": (
        stream(LOAD_B)[:5] + push(LOAD_A)[:3] + stream(LOAD_B)[5:] + push(LOAD_A)[3:]
        + read(B[0]) + read(0x1000),
        True,
    ),
    "still busy": (stream(LOAD_A) + status(Status.BUSY) + read(0x1000), True),
    "seen idle": (stream(LOAD_A) + status(0) + read(0x1000), False),
    "idle before the command": (status(0, stream(LOAD_A)) + read(0x1000), True),
    "after a fault": (stream(LOAD_A) + FAULT + read(0x1000), False),
    "dropped": (stream(LOAD_A)[:5] + FAULT + stream(LOAD_A)[5:] + read(0x1000), False),
    "after a dropped one": (
        stream(LOAD_B)[:5] + FAULT + stream(LOAD_B)[5:] + stream(LOAD_A) + read(0x1000),
        True,
    ),
    "after an abandoned push": (push(LOAD_B)[:9] + FAULT + push(LOAD_A) + read(0x1000), True),
    "after a reset": (stream(LOAD_A) + RESET + IDLE + read(0x1000), False),
    "after a reset in mid-packet": (
        stream(LOAD_B)[:5] + push(LOAD_B)[:8] + RESET + stream(LOAD_A) + push(LOAD_B)
        + read(0x1000) + read(B[0]),
        True,
    ),
}  # fmt: skip

WAIT = IDLE * monitor.VALID_TIMEOUT
PUSH = push(LOAD_A)[:2]
BURSTS = {
    "up to a page's end": (read(0xFF0, len=1) + read(0x800, len=255), set()),
    "over it": (read(0x808, len=255), {"page"}),
    "a FIXED burst": (read(0, burst=0), {"shape"}),
    "a narrow burst": (read(0, size=2), {"shape"}),
    "another ID": (read(0, id=1), {"shape"}),
    "an exclusive write": (write(0, lock=1)[:1], {"shape"}),
    "strobes within a narrow beat": (write(4, 0x30, size=1)[::-1], {"shape"}),
    "strobes beyond it": (write(4, 0x70, size=1)[::-1], {"shape", "strobes"}),
    "two bursts of data first": (
        (beat("m_axi_w") + beat("m_axi_w", last=1)) * 2 + beat("m_axi_aw", len=1) * 2,
        set(),
    ),
    "early data that is too short": (write(0, len=1)[::-1], {"last"}),
    "a burst cut off by reset": (
        beat("m_axi_aw", len=3) + beat("m_axi_w", ready=0) + RESET + ANYWHERE + write(0),
        set(),
    ),
    "a read that ends early": (read(0, len=1) + beat("m_axi_r", last=1), {"last"}),
    "a read that goes on": (read(0) + beat("m_axi_r"), {"last"}),
    "read data at once": ([read(0)[0] | beat("m_axi_r", last=1)[0]], {"response"}),
    "a response without data": (write(0)[:1] + beat("m_axi_b"), {"response"}),
    "a response without an address": (write(0)[1:] + beat("m_axi_b"), {"response"}),
    "two responses": (write(0) + beat("m_axi_b") * 2, {"response"}),
    "a register written without data": (beat("s_axil_aw") + beat("s_axil_b"), {"response"}),
    "a register read twice": (status(0) + beat("s_axil_r"), {"response"}),
    "EXOKAY to a write": (LITE_WRITE + beat("s_axil_b", resp=1), {"response"}),
    "EXOKAY to a read": (beat("s_axil_ar") + beat("s_axil_r", resp=1), {"response"}),
    "an X without a strobe": (beat("m_axi_w", data="x00000000", strb=0xFD), set()),
    "an X with one": (beat("m_axi_w", data="x00000000", strb=0x02), {"known"}),
    "an X that is not valid": ([{"m_axi_araddr": "x"}], set()),
    "an unknown irq": ([{"irq": "z"}], {"known"}),
    "a valid through reset": (RESET + beat("m_axi_w"), {"reset"}),
    "late data": (write(0)[:1] + WAIT, set()),
    "data that waits": (write(0)[:1] + WAIT + IDLE, {"waits"}),
    "data that does not wait": (write(0)[:1] + WAIT + [{"m_axi_wready": 1}] + WAIT, set()),
    "an address that waits": (write(0)[1:] + WAIT + IDLE, {"waits"}),
    "a register that waits": (beat("s_axil_ar") + WAIT + IDLE, {"waits"}),
    "an answer that waits": (LITE_WRITE + WAIT + IDLE, {"waits"}),
    "a push that waits for room": (PUSH + WAIT + WAIT, set()),
}


@pytest.mark.parametrize("case", ALLOCATIONS)
def test_allocations(broken, case):
    script, is_legal = ALLOCATIONS[case]
    assert broken(script) == (set() if is_legal else {"allocation"})


@pytest.mark.parametrize("case", BURSTS)
def test_bursts_and_responses(broken, case):
    script, rules = BURSTS[case]
    assert broken(ANYWHERE + script) == rules


@pytest.mark.parametrize("channel", monitor.CHANNELS)
def test_every_port_of_a_channel_is_stable_and_known(broken, channel):
    before = ANYWHERE + PRELUDES.get(channel, [])
    payload = {"m_axi_r": {"last": 1}, "m_axi_w": {"strb": 0xFF}}.get(channel, {})
    [stalled] = beat(channel, ready=0, **payload)
    assert broken([*before, stalled, stalled, stalled | {f"{channel}ready": 1}]) == set()
    assert broken([*before, stalled, {}]) == {"stable"}
    assert broken([*before, {f"{channel}valid": "x"}]) == {"known"}
    for name in monitor.CHANNELS[channel]:
        port = channel + name
        flipped = stalled.get(port, 0) ^ 1 << WIDTHS[port] - 1
        assert broken([*before, stalled, stalled | {port: flipped}]) == {"stable"}, port
        assert "known" in broken([*before, stalled | {port: "x"}]), port


def test_the_monitor_knows_every_port():
    watched = {
        channel + name
        for channel, payload in monitor.CHANNELS.items()
        for name in (*payload, "valid", "ready")
    }
    assert watched == WIDTHS.keys() - {"irq", "rst"}
