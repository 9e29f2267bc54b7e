"""The generated Verilog, as other tools meet it."""

import os
import re
import shutil
import sys
from dataclasses import replace
from pathlib import Path

import pytest
from amaranth import Fragment, Value

from veclane.hdl import generate
from veclane.hdl.lane import Lane
from veclane.isa.config import PRESETS, ram_bytes, ram_count
from veclane.sim.design import verilog_file
from veclane.toolchain import process, tools

TINY = PRESETS["tiny"]


@pytest.mark.slow
def test_a_copy_of_the_sources_gives_the_same_text_with_no_path_in_it(tmp_path):
    package = Path(generate.__file__).parent
    shutil.copytree(package, tmp_path / "elsewhere" / "veclane" / "hdl")
    settings = {"PYTHONPATH": str(tmp_path / "elsewhere"), "PYTHONHASHSEED": "7"}
    command = [sys.executable, "-m", "veclane.cli", "generate", "--preset", "tiny", "-o", "out"]
    process.call(command, failure="generate failed", cwd=tmp_path, env=os.environ | settings)

    text = (tmp_path / "out" / "veclane.v").read_text()
    assert text.splitlines() == verilog_file(TINY).read_text().splitlines()
    assert str(package) not in text and not re.search(r"\.py\b", text)


def test_fields_have_names_but_no_identifier_has_a_bracket():
    """Yosys's abc9 would take ``axes[0]`` for bit 0 of ``axes``."""
    escaped = re.findall(r"\\\S+", verilog_file(TINY).read_text())
    assert any(".axes.0." in name for name in escaped)
    assert not [name for name in escaped if "[" in name]


@pytest.mark.parametrize(
    "preset", [pytest.param(p, marks=[pytest.mark.slow] * (p != "tiny")) for p in PRESETS]
)
def test_it_passes_verilators_lint(preset, tmp_path):
    (tmp_path / "veclane.vlt").write_text(generate.waivers())
    shutil.copy(verilog_file(PRESETS[preset]), tmp_path)
    tool = tools.find("verilator")
    command = [tool.path, "--lint-only", "-Wall", "veclane.vlt", "veclane.v"]
    process.call(command, failure="lint failed", cwd=tmp_path, env=tool.environment())


def test_no_waiver_hides_a_latch_a_loop_or_a_second_driver():
    waived = re.findall(
        r'^lint_off (?:-rule (\w+)|.* -match "\w+( \w+){3})?', generate.waivers(), re.M
    )
    assert waived and all(rule or words for rule, words in waived)
    # Each of these is a rule that Verilator 5.036, the oldest that we accept, already has.
    known = "DECLFILENAME UNUSEDSIGNAL VARHIDDEN CMPCONST WIDTHTRUNC CASEINCOMPLETE"
    assert {rule for rule, _ in waived if rule} <= set(known.split())


def test_modules_have_plain_names_with_one_prefix_under_an_spdx_line():
    text = verilog_file(TINY).read_text()
    assert text.startswith("// SPDX-License-Identifier: Apache-2.0\n")
    names = re.findall(r"^module (\S+)", text, re.MULTILINE)
    assert len(names) == len(set(names)) > 50
    assert [name for name in names if not re.fullmatch(r"veclane(_[a-z0-9]+)*", name)] == []


def test_yosys_finds_no_latch_and_a_ram_for_each_bank(yosys, tmp_path):
    shutil.copy(verilog_file(TINY), tmp_path)
    rows = TINY.ub_bytes // ram_count(TINY) // ram_bytes(TINY)
    banks = f"n:buffer.ram_* t:$mem_v2 %i r:SIZE={rows} %i r:WIDTH={8 * ram_bytes(TINY)} %i"
    with_one_clocked_port_each_way = "r:WR_PORTS=1 %i r:RD_PORTS=1 %i r:RD_CLK_ENABLE=1'1 %i"
    yosys(
        "read_verilog veclane.v; hierarchy -check -top veclane; proc",
        "select -assert-none t:$*latch* t:$sr",
        "opt *veclane_ram*; memory -nomap *veclane_ram*; flatten; check -assert",
        f"select -assert-count {ram_count(TINY)} {banks} {with_one_clocked_port_each_way}",
    )


def walked_nodes(value, sizes):
    """The size of an expression to Amaranth, which walks a shared part once for each use."""
    if id(value) not in sizes:
        parts = [
            *getattr(value, "operands", ()),
            *getattr(value, "parts", ()),
            *(case for _, case in getattr(value, "cases", ())),
            *(getattr(value, name, None) for name in ("value", "offset", "test")),
        ]
        nodes = sum(walked_nodes(part, sizes) for part in parts if isinstance(part, Value))
        sizes[id(value)] = 1 + nodes
    return sizes[id(value)]


def walked_statements(statements, sizes):
    return sum(
        sum(walked_statements(body, sizes) for _, body, _ in statement.cases)
        if hasattr(statement, "cases")
        else walked_nodes(statement.rhs, sizes)
        for statement in statements
    )


def walked_modules(fragment, path="veclane"):
    yield path, sum(walked_statements(each, {}) for each in fragment.statements.values())
    for child, name, _ in fragment.subfragments:
        yield from walked_modules(child, f"{path}.{name}")


@pytest.mark.slow
def test_no_module_of_the_widest_lane_takes_long_to_walk():
    lane = Lane(replace(PRESETS["wide"], arithmetic=False))
    sizes = dict(walked_modules(Fragment.get(lane, None)))
    assert max(sizes.values()) > 1000
    assert {path: size for path, size in sizes.items() if size > 100_000} == {}
