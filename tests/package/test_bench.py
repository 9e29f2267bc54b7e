"""The self-checking bench passes a sound lane, and fails a broken one."""

import re
from pathlib import Path

import pytest

from veclane.isa.config import PRESETS, Config
from veclane.isa.faults import Fault
from veclane.isa.ops import Opcode
from veclane.isa.types import DType
from veclane.package import vectors

PAGE = Path(__file__).parents[2] / "docs/integration.md"
COMPILE = ("iverilog", "-g2012", "-DVECLANE_NO_PROBES", "-o", "tb.vvp", "veclane_tb.v")
EXTREMES = [
    Config(width=8, bus_bytes=128, ub_banks=1, ub_bytes=1024, address_bits=24),
    Config(width=256, bus_bytes=8, ub_banks=16, ub_bytes=16 << 20, address_bits=63),
]


@pytest.mark.parametrize("config", [PRESETS["wide"], *EXTREMES])
def test_the_vectors_have_each_op_each_fault_and_each_address_bit(config):
    made = vectors.facts(config)["vectors"]
    sound = [vector for vector in made if not vector.fault]
    heads = [command.head for vector in sound for command in vector.case.commands]
    assert {head.opcode for head in heads} == set(Opcode)
    of_commands = [fault for fault in Fault if fault not in (Fault.NONE, Fault.ABORTED)]
    assert [vector.fault.cause for vector in made if vector.fault] == of_commands
    idle = [v.case.name for v in sound if all(old == new for _, old, new in v.rows)]
    assert idle == [op.op.method for op in Opcode if not op.operands]
    assert {head.dtype for head in heads if head.opcode is Opcode.COMPARES} == set(DType)
    assert DType.BOOL in {head.aux_dtype for head in heads if head.opcode is Opcode.SELECT}
    addresses = [address for vector in sound for address, _, _ in vector.rows]
    assert max(addresses).bit_length() == config.address_bits
    for bit in range(7, config.address_bits):
        assert {address >> bit & 1 for address in addresses} == {0, 1}


@pytest.mark.slow
def test_it_passes_with_no_initial_values_and_rams_replaced_as_the_page_says(folder, run):
    """As on a chip. The new RAM gives X from a row that is being written."""
    [removal] = re.findall(r"^sed .*", PAGE.read_text(), re.MULTILINE)
    run("sh", "-c", removal)
    text = (folder / "lane.v").read_text()
    text, registers = re.subn(r"(\breg [^;,=]+) = \d+'h\w+", r"\1", text)
    assert registers > 1000 and "module veclane_ram" not in text
    (folder / "lane.v").write_text(text)
    macro = Path(__file__).with_name("strict_ram.v")
    run(*COMPILE, "lane.v", macro)
    assert "PASS: veclane: " in run("vvp", "tb.vvp")


def output(port, value):
    """An edit that sets a port to ``value``, in which ``@`` is what it should be."""
    return rf"assign {port} = (.*?);", rf"assign {port} = {value};".replace("@", r"(\1)")


BREAKS = {
    "a wrong bit": (*output("m_axi_wdata", "@ | 64'h100"), "GM at 'h[0-9a-f]+ holds"),
    "data without a strobe": (*output("m_axi_wstrb", "@ & 8'h7f"), "without a strobe is not 0"),
    "an X in data": (*output("m_axi_wdata", "@ ^ 1'bx"), "the payload of m_axi_w has an X"),
    "a floating output": (*output("irq", "1'bz"), "irq is X"),
    "a stray address": (*output("m_axi_araddr", "@ & 40'hffffffff"), "outside its tensors"),
    "no last beat": (*output("m_axi_wlast", "0"), "m_axi_wlast disagrees"),
    "a wrong register": (*output("s_axil_rdata", "@ | 2"), "ID is 'h564c4e03"),
    "a hang": (*output("s_axil_bvalid", "0"), "the lane hangs"),
    "a RAM that lacks an address bit": (
        r"mem\[(wr|rd)_addr\]",
        r"mem[\1_addr % 512]",
        "each address bit of the buffer: .* GM at",
    ),
}


@pytest.mark.slow
@pytest.mark.parametrize(("pattern", "change", "message"), BREAKS.values(), ids=BREAKS)
def test_it_fails_a_broken_lane(folder, run, pattern, change, message):
    text, changes = re.subn(pattern, change, (folder / "veclane.v").read_text(), flags=re.DOTALL)
    assert changes
    (folder / "veclane.v").write_text(text)
    run(*COMPILE, "veclane.v")
    printed = run("vvp", "tb.vvp", fails=True)
    assert re.search(f"FAIL: .*{message}", printed) and "PASS" not in printed
