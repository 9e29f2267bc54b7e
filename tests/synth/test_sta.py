import pytest

from veclane.hdl import generate
from veclane.synth import gates, liberty, sta
from veclane.synth.library import FlipFlop
from veclane.toolchain import process, tools

#: In picoseconds. Every gate takes as long, whatever it drives.
GATE, CLOCK_TO_Q, SETUP = 100, 200, 50


def arc(pin, kind, tables, ps):
    values = f'(table) {{ values("{ps}, {ps}", "{ps}, {ps}"); }}'
    if "cell_rise" in tables:
        slews = '(table) { values("10, 10", "10, 10"); }'
        kind += f"; rise_transition{slews} fall_transition{slews}"
    else:
        kind, values = f"{kind};", values.replace("table", "check")
    return f'timing() {{ related_pin : "{pin}"; {kind} {"".join(t + values for t in tables)} }}'


def gate(name, inputs, function, sense):
    arcs = (arc(pin, f"timing_sense : {sense}_unate", DELAYS, GATE) for pin in inputs)
    pins = "".join(f"pin({pin}) {{ direction : input; capacitance : 1; }}\n" for pin in inputs)
    output = f'pin(Y) {{ direction : output; function : "{function}"; {" ".join(arcs)} }}'
    return f"cell({name}) {{ area : {len(inputs)};\n{pins}{output}\n}}\n"


def template(name, first, second):
    axes = f'variable_1 : {first}; variable_2 : {second}; index_1("1, 900"); index_2("1, 900");'
    return f"lu_table_template({name}) {{ {axes} }}\n"


DELAYS, CHECKS = ("cell_rise", "cell_fall"), ("rise_constraint", "fall_constraint")
THRESHOLDS = {"input": 50, "output": 50, "slew_lower": 20, "slew_upper": 80}
LIBRARY = f"""library(timed) {{
delay_model : table_lookup; time_unit : "1ps"; capacitive_load_unit(1, ff);
{"".join(f"{k}_threshold_pct_rise : {v}; " for k, v in THRESHOLDS.items())}
{"".join(f"{k}_threshold_pct_fall : {v}; " for k, v in THRESHOLDS.items())}
{template("table", "input_net_transition", "total_output_net_capacitance")}
{template("check", "related_pin_transition", "constrained_pin_transition")}
{gate("BUF", "A", "A", "positive")}
{gate("INV", "A", "!A", "negative")}
{gate("NAND", "AB", "!(A&B)", "negative")}
{gate("NOR", "AB", "!(A|B)", "negative")}
cell(DFF) {{ area : 10; ff(IQ, IQN) {{ clocked_on : "C"; next_state : "D"; }}
pin(C) {{ direction : input; clock : true; capacitance : 1; }}
pin(D) {{ direction : input; capacitance : 1;
  {arc("C", "timing_type : setup_rising", CHECKS, SETUP)} }}
pin(Y) {{ direction : output; function : "IQ";
  {arc("C", "timing_type : rising_edge", DELAYS, CLOCK_TO_Q)} }}
}}
}}
"""


def design(address_bits):
    """Two gates lie between registers, one after a RAM, and a deep tree on a path from a port."""
    return f"""{generate.ram()}
    module store(input clk, w, input [{address_bits - 1}:0] row, output q);
      veclane_ram #(.WIDTH(1), .GRAIN(1), .ADDR_BITS({address_bits}))
          ram (clk, w, row, w, w, row, q);
    endmodule
    module veclane(input clk, input [63:0] i, output reg deep, read, parity);
      reg [3:0] held = 0;
      wire q;
      store store(clk, held[0], i[{address_bits - 1}:0], q);
      always @(posedge clk) {{held, deep, read, parity}} <= {{i[3:0], &held, ~(q & i[0]), ^i}};
    endmodule
    """


@pytest.mark.parametrize("timer", [sta.ABC, pytest.param(sta.OPENSTA, marks=pytest.mark.debian)])
@pytest.mark.parametrize(
    ("address_bits", "start", "end", "cells", "launch"),
    [(5, "held[", "deep", 2, CLOCK_TO_Q), (6, "store.ram", "read", 1, 8 * CLOCK_TO_Q)],
    ids=["register file", "SRAM"],
)
def test_each_timer_adds_up_the_slowest_clocked_path(
    tmp_path, monkeypatch, timer, address_bits, start, end, cells, launch
):
    monkeypatch.setattr(sta, "find_timer", lambda: timer)
    (path := tmp_path / "timed.lib").write_text(LIBRARY)
    flip_flop = liberty.install_library(path, tmp_path)
    assert flip_flop == FlipFlop(10, CLOCK_TO_Q / 1000, SETUP / 1000)
    timing = liberty.map_to_cells(design(address_bits), flip_flop, tmp_path).timing
    first, last = timing.critical_path
    assert timing.timer == timer
    assert timing.fmax_mhz == pytest.approx(1e6 / (launch + cells * GATE + SETUP), rel=1e-3)
    assert first.signal.startswith(start) and first.arrival_ns == launch / 1000
    assert (last.signal, last.cells) == (end, cells)


def test_the_netlist_simulates_from_an_unknown_state(tmp_path):
    (path := tmp_path / "timed.lib").write_text(LIBRARY)
    liberty.map_to_cells(design(5), liberty.install_library(path, tmp_path), tmp_path)
    gates.write_simulation(tmp_path)
    (tmp_path / "bench.v").write_text("""
        module bench;
          reg clk = 0;
          wire deep;
          veclane lane(.clk(clk), .i(64'hf), .deep(deep));
          initial repeat (2) begin #1 clk = 1; #1 clk = 0; $write(deep); end
        endmodule
    """)
    icarus = tools.find("icarus")
    options = {"failure": "the bench failed", "cwd": tmp_path, "env": icarus.environment()}
    process.call([icarus.path, "-g2012", "bench.v", gates.SIMULATION], **options)
    assert process.call([icarus.path.with_name("vvp"), "a.out"], **options).strip() == "x1"
