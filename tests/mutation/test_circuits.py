from importlib.resources import files

import pytest

from veclane.tb.mutation.circuits import is_same_circuit

DESIGN = """
module veclane(input clk, input [15:0] a, output [1:0] not_y, output [15:0] read);
  wire [15:0] mutant;
  reg unread, held;
  reg [1:0] y;
  assign not_y = ~y;
  always @(posedge clk) begin
    unread <= a[0] ^ (mutant == 1);
    y[0] <= &{a[15:1], a[0] ^ (mutant == 2 && !a[1])};
    y[1] <= &{a[15:1], held, a[0] ^ (mutant == 3 && a[1])};
    held <= a[2] ^ (mutant == 4);
  end
  veclane_ram #(.WIDTH(16), .GRAIN(16)) ram (
    .clk(clk), .wr_en(a[3]), .wr_addr(a[4]), .wr_data({a[15] ^ (mutant == 300), a[14:0]}),
    .rd_en(a[5]), .rd_addr(a[6]), .rd_data(read));
endmodule
"""


@pytest.mark.parametrize(
    ("number", "same"),
    [(1, True), (2, True), (3, False), (4, False), (300, False)],
    ids=["unread", "masked", "for one input", "in a register", "top bit of a RAM's data"],
)
def test_only_a_change_without_effect_is_the_same_circuit(tmp_path, number, same):
    ram = files("veclane.hdl").joinpath("lib/veclane_ram.v").read_text()
    (tmp_path / "veclane.v").write_text(ram + DESIGN)
    assert is_same_circuit(tmp_path / "veclane.v", number) is same
