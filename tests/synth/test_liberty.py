import gzip
import json
import re
from importlib.resources import files
from pathlib import Path

import pytest
from typer.testing import CliRunner

from veclane.cli.app import app
from veclane.hdl import generate
from veclane.hdl.hierarchy import Verilog
from veclane.synth import sta
from veclane.toolchain import process, tools

OSU = Path(__file__).parents[2] / "build/osu018/usr/share/qflow/tech/osu018/osu018_stdcells.lib"
#: A block of three flip-flops, each with a NAND gate, beside two RAMs of 16 x 12.
DESIGN = """
module gates(input clk, input [2:0] a, b, output reg [2:0] y);
  always @(posedge clk) y <= ~(a & b);
endmodule
module store(input clk, input [2:0] write, input [3:0] row, input [11:0] d, output [23:0] q);
  veclane_ram #(.WIDTH(12), .GRAIN(4), .ADDR_BITS(4))
      low (clk, write, row, d, 1'b1, row, q[11:0]),
      high (clk, write, row, d, write[0], row, q[23:12]);
endmodule
module veclane(input clk, input [2:0] a, b, input [11:0] d, output [2:0] y, output [23:0] q);
  gates gates(clk, a, b, y);
  store store(clk, a, d[3:0], d, q);
endmodule
"""


def cell(name, area, inputs, function, state=""):
    pins = "".join(f"pin({pin}) {{ direction : input; }}\n" for pin in inputs)
    output = f'pin(Y) {{ direction : output; function : "{function}"; }}'
    return f"cell({name}) {{\narea : {area};\n{state}\n{pins}{output}\n}}\n"


GATES = cell("BUF", 2, "A", "A") + cell("INV", 1, "A", "!A") + cell("NAND", 1.5, "AB", "!(A&B)")
GATES += cell("NOR", 1.75, "AB", "!(A|B)")
FLIP_FLOP = cell("DFF", 10, "CD", "IQ", 'ff(IQ, IQN) { clocked_on : "C"; next_state : "D"; }')
LIBRARY = f"library(small) {{\n{GATES}{FLIP_FLOP}}}\n"


@pytest.fixture
def synth(tmp_path, monkeypatch):
    ram = files("veclane.hdl").joinpath("lib/veclane_ram.v").read_text()
    monkeypatch.setattr(generate, "verilog", lambda _: Verilog(ram + DESIGN, {}))
    monkeypatch.chdir(tmp_path)

    def call(library, *options, status=0):
        arguments = ["synth", "--liberty", str(library), *options]
        result = CliRunner().invoke(app, arguments, catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result

    return call


def test_logic_and_rams_are_counted_apart_and_by_block(synth):
    (path := Path("my cells; !ls.lib.gz")).write_bytes(gzip.compress(LIBRARY.encode("utf-8-sig")))
    found = json.loads(synth(path, "--json").stdout)
    assert (found["logic_area"], found["cells"], found["ram_bits"]) == (3 * 11.5, 6, 2 * 16 * 12)
    assert found["ram_shapes"] == [{"rows": 16, "width": 12, "grain": 4, "count": 2}]
    assert found["blocks"] == {
        "gates": {"logic_area": 34.5, "cells": 6, "ram_bits": 0},
        "store": {"logic_area": 0, "cells": 0, "ram_bits": 384},
    }
    assert found["fmax_mhz"] is None
    shown = synth(path).stdout
    assert re.search(r"Total +34\.5 +6 +384\n.*16 +12 +4 +2\n.*has no timing", shown, re.DOTALL)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("module cells; endmodule", "not a Liberty file"),
        (LIBRARY[:200], "Yosys cannot map to this library"),
        (LIBRARY.replace(FLIP_FLOP, ""), "It needs a D flip-flop"),
        (LIBRARY.replace("area : 10;", ""), "no area for the cell DFF"),
    ],
    ids=["verilog", "cut short", "no flip-flop", "no area"],
)
def test_a_library_that_will_not_do_is_refused_before_the_lane_is_generated(synth, text, message):
    Path("bad.lib").write_text(text)
    errors = synth("bad.lib", status=2).stderr
    assert errors.startswith("error: bad.lib: ") and message in errors


def test_the_output_folder_keeps_the_users_files_and_never_mixes_two_runs(synth, monkeypatch):
    (out := Path("out")).mkdir()
    mine = {"cells.lib": LIBRARY.replace("\n", "\r\n").encode(), "veclane.v": b"// mine"}
    for name, data in mine.items():
        (out / name).write_bytes(data)
    synth("out/cells.lib", "-o", "out")
    assert "DFF" in (out / "netlist.v").read_text()

    monkeypatch.setattr(generate, "verilog", lambda _: Verilog("module veclane(;", {}))
    synth("out/cells.lib", "-o", "out", status=1)
    assert "syntax error" in (out / "map.log").read_text() and not (out / "netlist.v").exists()

    for name in ("map.log", "netlist.v"):
        (out / name).write_bytes(mine.setdefault(name, b"mine"))
        assert f"out/{name}: edited" in synth("out/cells.lib", "-o", "out", status=2).stderr
    (out / "rtl.v").symlink_to("cells.lib")
    assert "is an input" in synth("out/cells.lib", "-o", "out", status=2).stderr
    assert {name: (out / name).read_bytes() for name in mine} == mine


def test_standard_cells_are_not_routed(synth):
    assert "cannot go with --liberty" in synth("any.lib", "--route", status=2).stderr


@pytest.mark.debian
def test_the_area_in_a_real_library_is_yosyss_own(synth):
    assert OSU.exists(), "the library is missing: .ci/run fetches it"
    found = json.loads(synth(OSU, "--json", "-o", "out").stdout)
    yosys = tools.find("yosys")
    Path("osu.lib").symlink_to(OSU)
    script = "read_liberty -lib osu.lib; read_verilog out/netlist.v; stat -liberty osu.lib"
    log = process.call([yosys.path, "-p", script], failure="no area", env=yosys.environment())
    assert found["logic_area"] == float(re.search(r"Chip area.*: ([\d.]+)", log)[1]) > 0


@pytest.mark.debian
def test_a_busy_flip_flop_is_buffered_and_the_two_timers_agree(synth, monkeypatch):
    source = """module veclane(input clk, s, input [499:0] a, output reg [499:0] y);
        reg enable;
        always @(posedge clk) {enable, y} <= {s, enable ? a : y};
    endmodule"""
    monkeypatch.setattr(generate, "verilog", lambda _: Verilog(generate.ram() + source, {}))
    by_opensta = json.loads(synth(OSU, "--json").stdout)
    monkeypatch.setattr(sta, "find_timer", lambda: sta.ABC)
    by_abc = json.loads(synth(OSU, "--json").stdout)
    assert (by_opensta["timer"], by_abc["timer"]) == ("OpenSTA", "ABC")
    assert (
        by_opensta["critical_path"][0]["signal"] == by_abc["critical_path"][0]["signal"] == "enable"
    )
    assert by_opensta["fmax_mhz"] > 700
    assert by_abc["fmax_mhz"] == pytest.approx(by_opensta["fmax_mhz"], rel=0.2)
