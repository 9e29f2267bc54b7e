from importlib.resources import files

import pytest

from veclane.tb.mutation.equivalence import is_equivalent
from veclane.tb.mutation.mutants import RTLIL, Mutant
from veclane.toolchain import tools

MUTANTS = {
    "nothing reads it": True,
    "another input masks it": True,
    "a register that is not valid": True,
    "a bit that an earlier register keeps at 0": True,
    "data that a RAM does not write": True,
    "one value of 32 bits": False,
    "five registers before a port": False,
    "after 200 cycles": False,
    "a missing reset": False,
    "data that a RAM writes": False,
    "the row that a RAM reads": False,
}

DESIGN = f"""
module veclane(input clk, rst, input [31:0] a, output [4:0] y, output [15:0] read,
               input {", ".join(f"mutant_{n}" for n in range(1, len(MUTANTS) + 1))});
  reg unread = 0, \\unit.valid = 0, \\unit.data = 0, \\unit.odd = 0, odd = 0, flag = 0;
  reg [4:0] delayed = 0;
  reg [7:0] count = 0;
  always @(posedge clk) begin
    unread <= a[0] ^ mutant_1;
    \\unit.valid <= a[1];
    \\unit.data <= a[2] ^ (mutant_3 & !a[1]);
    odd <= odd & a[3];
    \\unit.odd <= odd & !mutant_4;
    delayed <= {{delayed, a[4] ^ mutant_7}};
    count <= count + 1;
    flag <= rst & !mutant_9 ? 0 : flag | a[5];
  end
  assign y[0] = &{{a[31:1], a[0] ^ (mutant_2 & !a[1]) ^ (mutant_6 & a[1])}};
  assign y[1] = \\unit.valid & \\unit.data | \\unit.odd ;
  assign y[4:2] = {{delayed[4], mutant_8 && count == 200, flag}};
  veclane_ram #(.WIDTH(16), .GRAIN(8)) ram (
    .clk(clk), .wr_en(a[17:16]), .wr_addr(a[18]), .rd_en(a[19]), .rd_addr(a[20] ^ mutant_11),
    .wr_data({{a[15] ^ (mutant_5 & !a[17]) ^ (mutant_10 & !a[16]), a[14:0]}}), .rd_data(read));
endmodule
"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("draw")
    ram = files("veclane.hdl").joinpath("lib/veclane_ram.v").read_text()
    (folder / "lane.v").write_text(ram + DESIGN)
    script = f"read_verilog lane.v; blackbox veclane_ram; proc; write_rtlil {RTLIL}"
    tools.run_yosys(script, folder, failure="the test's design is wrong")
    return folder


@pytest.mark.parametrize(("number", "change"), list(enumerate(MUTANTS, 1)))
def test_only_a_change_that_no_port_shows_is_equivalent(folder, number, change):
    assert is_equivalent(folder, Mutant(number, "unit", change, "")) is MUTANTS[change]
