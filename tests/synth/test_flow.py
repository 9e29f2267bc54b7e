import json
import re
from contextlib import nullcontext
from importlib.resources import files
from pathlib import Path

import pytest
from amaranth import Module, Mux, Signal
from amaranth.back import verilog
from amaranth.lib import data, memory

from veclane.synth import flow, gates, outputs
from veclane.synth.flow import PACKING, SynthesisError, synthesize
from veclane.synth.netlist import TOP_LEVEL
from veclane.synth.report import LABELS
from veclane.toolchain import process, tools


def area(*amounts, **named):
    return dict.fromkeys(LABELS, 0) | dict(zip(LABELS, amounts, strict=False)) | named


def small_design():
    """A multiplier that feeds an accumulator in one cycle, a block RAM and a distributed RAM."""
    top, arith, multiply, accumulate, store = (Module() for _ in range(5))
    top.submodules.arith, top.submodules.store = arith, store
    arith.submodules.multiply, arith.submodules.accumulate = multiply, accumulate
    a, b, write, result = Signal(16), Signal(16), Signal(), Signal(32)
    pair = Signal(data.StructLayout({"left": 16, "right": 16}))
    product, total = Signal(32, name="product"), Signal(32, name="total")

    multiply.d.sync += [pair.left.eq(a), pair.right.eq(b)]
    multiply.d.comb += product.eq(pair.left * pair.right)
    accumulate.d.sync += total.eq(Mux(total > product, total + product, total ^ product))
    reads = []
    for name, depth, domain in (("big", 512, "sync"), ("small", 16, "comb")):
        store.submodules[name] = ram = memory.Memory(shape=32, depth=depth, init=[])
        port, read = ram.write_port(), ram.read_port(domain=domain)
        store.d.comb += [port.addr.eq(a), port.data.eq(total), port.en.eq(write), read.addr.eq(b)]
        reads.append(read.data)
    top.d.sync += result.eq(reads[0] ^ reads[1])
    ports = {"a": (a, None), "b": (b, None), "write": (write, None), "result": (result, None)}
    return verilog.convert(top, name="veclane", ports=ports, emit_src=False)


@pytest.mark.slow
def test_area_by_block(tmp_path):
    (work := tmp_path / "a folder").mkdir()
    report = synthesize(small_design(), work)
    assert (report.fits, report.obstacle, report.timing) == (True, "", None)
    blocks = report.blocks
    multiply, accumulate = blocks["arith.multiply"], blocks["arith.accumulate"]
    assert multiply == area(flip_flops=32, multipliers=1)
    assert accumulate["flip_flops"] == 32
    assert blocks[TOP_LEVEL]["flip_flops"] >= 32
    assert blocks["arith"] == {name: multiply[name] + accumulate[name] for name in LABELS}
    assert blocks["store"]["rams"] == 1
    assert blocks["store"]["luts"] >= 8 * 6
    outermost = [block for name, block in blocks.items() if "." not in name]
    assert report.total == {name: sum(block[name] for block in outermost) for name in LABELS}
    before_packing = re.search(r"Total LUT4s: +(\d+)", (work / "pack.log").read_text())
    assert blocks[PACKING] == area(report.total["luts"] - int(before_packing[1]))


#: Once the rows that it uses are written, the two must agree in each cycle.
GATE_BENCH = """
module bench;
  reg clk = 0, rst = 0, write = 1;
  reg [15:0] a = 0, b = 1;
  wire [31:0] expected, actual;
  reg [31:0] seen = 0;
  veclane_rtl rtl (.result(expected), .*);
  veclane gates (.result(actual), .*);
  initial begin
    for (integer n = 0; n < 100; n = n + 1) begin
      rst = n < 3;
      #1 clk = 1;
      #1 clk = 0;
      if (n > 40 && actual !== expected) $fatal(1, "%h is not %h", actual, expected);
      if (n > 40) seen = seen | actual;
      // Reads stay clear of the row that is being written.
      a = $random << 9 | n % 32;
      b = $random << 9 | (n + 22) % 32;
    end
    $display("bits seen: %h", seen);
  end
endmodule
"""


@pytest.mark.slow
def test_the_gate_level_netlist_behaves_as_its_rtl(tmp_path):
    rtl = f"// the configuration\n{small_design()}"
    synthesize(rtl, tmp_path)
    gates.write_netlist(tmp_path)
    assert (tmp_path / gates.NETLIST).read_text().startswith("// the configuration\n")
    (tmp_path / "bench.v").write_text(GATE_BENCH + rtl.replace("veclane", "veclane_rtl"))
    icarus = tools.find("icarus")
    options = {"failure": "the bench failed", "cwd": tmp_path, "env": icarus.environment()}
    process.call([icarus.path, "-g2012", "bench.v", gates.NETLIST], **options)
    assert "bits seen: ffffffff" in process.call([icarus.path.with_name("vvp"), "a.out"], **options)


@pytest.mark.slow
def test_the_critical_path_has_the_designs_names(tmp_path):
    stages = []
    report = synthesize(
        small_design(), tmp_path, route=True, progress=lambda s, _: stages.append(s)
    )
    assert list(dict.fromkeys(stages)) == ["Mapping with Yosys", "Packing", "Placing and routing"]
    assert {path.name for path in tmp_path.iterdir()} <= set(outputs.NAMES)
    routed = json.loads((tmp_path / "route.json").read_text())["utilization"]
    assert report.total == area(routed["TRELLIS_COMB"]["used"], routed["TRELLIS_FF"]["used"], 1, 1)

    timing = report.timing
    first, *_, last = path = timing.critical_path
    assert re.fullmatch(r"arith\.multiply\.pair\.(left|right)\[\d+\]", first.signal)
    assert any(step.signal.startswith("arith.multiply.product[") for step in path)
    assert last.signal.startswith("arith.accumulate.total[")
    assert 1000 / last.arrival_ns == pytest.approx(timing.fmax_mhz, rel=0.01)


def test_a_register_stays_in_its_block_when_the_logic_after_it_is_optimized_away(tmp_path):
    source = """
        module held(input clk, d, output reg q); always @(posedge clk) q <= d; endmodule
        module pick(input s, a, b, output y); assign y = s ? a : b; endmodule
        module veclane(input clk, d, s, output y);
          wire q;
          held first(clk, d, q);
          pick second(s, q, q, y);
        endmodule
    """
    netlist = flow.map_with_yosys(source, flow._SCRIPTS, tmp_path, lambda *_: None)
    _, blocks = netlist.areas(["TRELLIS_FF"], lambda cell: {cell["type"]: 1})
    assert blocks == {"first": {"TRELLIS_FF": 1}}
    [cell] = [name for name, cell in netlist.cells.items() if cell["type"] == "TRELLIS_FF"]
    assert netlist.describe(cell) == "first.q"


def test_a_design_that_does_not_fit_is_counted_but_not_routed(tmp_path):
    source = """
        module veclane(input [160*16-1:0] a, b, output [160*32-1:0] y);
          genvar n;
          for (n = 0; n < 160; n = n + 1) assign y[32*n +: 32] = a[16*n +: 16] * b[16*n +: 16];
        endmodule
    """
    report = synthesize(source, tmp_path, route=True)
    assert (report.total["multipliers"], report.fits, report.timing) == (160, False, None)
    assert report.obstacle.endswith("it needs 160 multipliers of 156")


@pytest.mark.parametrize(
    ("remaining", "gives_up_at"),
    [
        ([9000, 5000, 2000, 0], None),
        ([2000, *[2500] * 199, 1999, *[2500] * 199, 0], None),
        ([2000, *[2500] * 199, 2400, 0], 2400),
    ],
)
def test_a_router_that_stops_gaining_is_stopped(remaining, gives_up_at, tmp_path):
    rows = [f"Info: 1000 | 126 873 | 126 873 | {arcs:9}| 6.49 6.49|" for arcs in remaining]
    stop = gives_up_at and pytest.raises(flow._Congested, match=f" {gives_up_at:,} arcs")
    with stop or nullcontext():
        flow.run_tool("route", ["printf", r"%s\n", *rows], tmp_path, lambda *_: None)


def test_a_congested_design_keeps_its_area_and_says_why_it_has_no_timing(tmp_path, monkeypatch):
    def nextpnr(stage, *_):
        if stage == "route":
            raise flow._Congested("7 arcs to route")
        return {"utilization": {bel: {"used": 1, "available": 1} for bel in flow._BELS.values()}}

    monkeypatch.setattr(flow, "_nextpnr", nextpnr)
    report = synthesize("module veclane(output y); assign y = 0; endmodule", tmp_path, route=True)
    assert (report.total, report.fits, report.timing) == (area(1, 1, 1, 1), True, None)
    assert re.fullmatch("the design is too congested .*: 7 arcs to route", report.obstacle)


def test_the_manual_gives_the_options_of_nextpnr():
    page = Path(__file__).parents[2].joinpath("docs/synthesis.md").read_text()
    assert f"{' '.join(flow.DEVICE_OPTIONS)}\n{' '.join(flow.ROUTE_OPTIONS)}\n" in page


def test_an_error_of_yosys_is_passed_on(tmp_path):
    with pytest.raises(SynthesisError, match=r"failed to map.*syntax error"):
        synthesize("module veclane(;", tmp_path)


@pytest.mark.parametrize("cell", ["$_MUX4_", "$_MUX8_"])
def test_the_wide_multiplexers_are_mapped_to_their_equals(tmp_path, cell):
    inputs = "ABCDST" if cell == "$_MUX4_" else "ABCDEFGHSTU"
    ports = ", ".join(f".{name}({name})" for name in f"{inputs}Y")
    source = f"module top(input {', '.join(inputs)}, output Y); \\{cell} mux({ports}); endmodule"
    (tmp_path / "top.v").write_text(source)
    (tmp_path / "muxes.v").write_bytes(files("veclane.synth").joinpath("muxes.v").read_bytes())
    script = """
        read_verilog -icells top.v; design -save unmapped
        synth_ecp5 -top top -run :coarse; techmap -map muxes.v top; select -assert-min 1 t:PFUMX
        design -save cells; techmap -wb -autoproc -map %cells top; delete t:$specify2
        design -copy-from unmapped -as gold top
        techmap -map +/simcells.v gold
        miter -equiv -flatten gold top miter; sat -verify -prove trigger 0 miter
    """
    (tmp_path / "prove.ys").write_text(script)
    yosys = tools.find("yosys")
    command = [yosys.path, "prove.ys"]
    log = process.call(command, failure="no proof", cwd=tmp_path, env=yosys.environment())
    assert "no model found: SUCCESS" in log
