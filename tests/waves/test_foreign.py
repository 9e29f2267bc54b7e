"""Dumps from a bench that is not veclane's, whole and not."""

import gzip
import os
import random
import re
import subprocess
import sys
from functools import cache

import numpy as np
import pytest

from veclane.hdl.symbols import NO_PROBES
from veclane.kernel import Kernel, lower
from veclane.sim import Config
from veclane.sim.design import verilog_file
from veclane.toolchain import tools

BENCH = os.path.join(os.path.dirname(__file__), "soc.v")


@pytest.fixture(scope="module")
def start(tmp_path_factory):
    """Starts the bench. Returns its process, and the path of its dump."""
    folder, tool = tmp_path_factory.mktemp("soc"), tools.find("icarus")
    k = Kernel()
    table = k.gm(np.zeros(64, np.float32))
    k.load(table[:8])
    k.load(table[8:])
    beats = [np.frombuffer(command.encode(), "<u8") for command in lower(k).commands]
    text = [f"{n == len(each):x}{beat:016x}" for each in beats for n, beat in enumerate(each, 1)]
    (folder / "commands.hex").write_text("\n".join(text))
    sources = [BENCH, verilog_file(Config.preset("tiny"))]
    command = [tool.path, "-g2012", f"-D{NO_PROBES}", f"-DBEATS={len(text)}", *sources]
    subprocess.run(command, cwd=folder, env=tool.environment(), check=True)

    def call(name, *plusargs):
        vvp = [tool.path.with_name("vvp"), "-n", "a.out", f"-{name[-3:]}", f"+dump={name}"]
        options = {"cwd": folder, "env": tool.environment(), "stdout": subprocess.PIPE}
        return subprocess.Popen([*vvp, *plusargs], text=True, **options), folder / name

    return call


@pytest.fixture(scope="module")
def finished(start):
    """Returns the dump, and the cycles of the reads as the bench counted them."""

    @cache
    def call(name, *plusargs):
        process, dump = start(name, *plusargs)
        lines = process.communicate()[0].splitlines()
        return dump, [int(line.split()[1]) for line in lines if line.startswith("read")]

    return call


@pytest.mark.parametrize("name", ["soc.vcd", "soc.fst"])
def test_a_nested_lane_is_found_and_each_reset_starts_the_count_again(finished, decoded, name):
    dump, cycles = finished(name)
    found = decoded(dump)
    assert (found["scope"], found["period_ns"]) == ("soc.first.lane", 2.5)
    assert len(found["runs"]) == 2 and found["warnings"] == []
    assert [read["cycle"] for read in found["transactions"]] == cycles
    facts = [(r["run"], r["command"], r["beats"], r["latency"]) for r in found["transactions"]]
    assert facts == [(0, 0, 4, 30), (0, 1, 28, 30), (1, 0, 4, 30), (1, 1, 28, 30)]


def in_single_bits(text):
    """With one declaration and one change for each bit of a read's length."""
    code = re.search(r"\$var \w+ 8 (\S+) m_axi_arlen", text)[1]
    declarations = "".join(f"$var wire 1 ~~{n} m_axi_arlen [{n}] $end\n" for n in range(8))
    text = re.sub(r"m_axi_arlen .*", f"whole $end\n{declarations}", text)

    def changes(found):
        bits = found[1].rjust(8, "0" if found[1][0] == "1" else found[1][0])
        return found[0] + "".join(f"\n{bit}~~{n}" for n, bit in enumerate(reversed(bits)))

    return re.sub(rf"^b(\w+) {re.escape(code)}$", changes, text, flags=re.MULTILINE)


LAYOUTS = {
    "one line": lambda text: " ".join(text.split()) + "\n",
    "changes after the header": lambda text: re.sub(r"(?s)\$enddef.*#100000", joined, text),
    "a line for each time": lambda text: re.sub(r"\n(?!#)", " ", text) + "\n",
    "a line for each token": lambda text: "\n".join(text.split()) + "\n",
    "tabs": lambda text: text.replace(" ", "\t"),
    "CR LF": lambda text: text.replace("\n", "\r\n"),
    "CR": lambda text: text.replace("\n", "\r"),
    "blank lines first": lambda text: "\n" * 5000 + text,
    "comments": lambda text: text.replace("\n#", "\n$comment #9 1! $end\n#"),
    "$dumpall": lambda text: re.sub(r"(?m)^(#\d+\n)", r"\1$dumpall $end\n", text),
    "repeated times": lambda text: re.sub(r"(?m)^(#\d+\n)", r"\1\1", text),
    "no first time": lambda text: text.replace("\n#0\n", "\n"),
    "capitals": lambda text: text.replace("\nb", "\nB"),
    "ranges without a space": lambda text: re.sub(r" (\[\d+:0\])", r"\1", text),
    "scalars as vectors": lambda text: re.sub(r"(?m)^([01xz])(\S+)$", r"b\1 \2", text),
    "single bits": in_single_bits,
}


def joined(found):
    return found[0].replace("\n", " ")


@pytest.mark.parametrize("layout", LAYOUTS)
def test_any_layout_of_a_vcd_gives_the_same_listing(finished, decoded, tmp_path, layout):
    dump, cycles = finished("soc.vcd")
    text = LAYOUTS[layout](dump.read_text())
    (tmp_path / "other.vcd").write_bytes(text.encode())
    found = decoded(tmp_path / "other.vcd")
    assert text != dump.read_text() and len(found["transactions"]) == len(cycles)
    assert found == decoded(dump)


def test_one_line_with_no_end_is_read_up_to_its_last_time(finished, decoded, tmp_path):
    dump, _ = finished("soc.vcd")
    (tmp_path / "line.vcd").write_text(" ".join(dump.read_text().split()))
    found = decoded(tmp_path / "line.vcd")
    assert found["transactions"] == decoded(dump)["transactions"]
    assert "was cut short" in found["warnings"][0]


def test_a_dump_in_which_the_lane_never_runs_is_an_error(finished, waves, tmp_path):
    header = finished("soc.vcd")[0].read_text().partition("\n#0\n")[0]
    (tmp_path / "header.vcd").write_text(f"{header}\n")
    stderr = waves(tmp_path / "header.vcd", status=2).stderr
    assert "has no rising edge of clk at which rst is low" in stderr


def test_a_cause_that_nobody_read_is_marked_as_inferred(finished, waves):
    text = waves(finished("soc.vcd")[0]).stdout
    assert "2  malformed command: a command is two or more records" in text
    assert "2  FAULT probably MALFORMED" in text and "After another reset: cycles 1 to" in text


def test_the_viewers_get_the_ports_of_a_nested_lane(finished, waves):
    dump, _ = finished("soc.fst")
    waves(dump, "--view", "all")
    text = dump.with_suffix(".gtkw").read_text()
    assert "} soc.first.lane.m_axi_araddr[39:0]\n" in text and "dispatcher" not in text


def test_several_lanes_or_none_need_a_scope(finished, waves, decoded):
    dump, cycles = finished("both.vcd", "+both")
    message = "has 2 lanes: choose soc.first.lane or soc.second.lane with --scope"
    assert message in waves(dump, status=2).stderr
    assert len(decoded(dump, "--scope", "soc.first.lane")["transactions"]) == len(cycles)
    assert "nothing to list" in waves(dump, "--scope", "soc.second.lane").stdout
    for scope in ("soc.first", "u0"):
        stderr = waves(dump, "--scope", scope, status=2).stderr
        assert f"has no lane at '{scope}': choose soc.first.lane or soc.second.lane" in stderr
    outside, _ = finished("outside.vcd", "+outside")
    assert "no scope in" in waves(outside, status=2).stderr


def test_a_dump_that_begins_among_open_reads_pairs_the_later_ones(finished, decoded):
    dump, cycles = finished("late.vcd", "+late")
    found = decoded(dump)
    assert "begins after the reset" in found["warnings"][0]
    assert len(found["transactions"]) == len(cycles) - 1
    assert {read["latency"] for read in found["transactions"]} == {30}


@pytest.mark.parametrize("name", ["killed.vcd", "killed.fst"])
def test_a_killed_simulators_dump_gives_what_it_holds(start, waves, decoded, name):
    process, dump = start(name, "+endless")
    with process:
        reads = (int(line.split()[1]) for line in process.stdout if line.startswith("read"))
        cycles = [next(reads) for _ in range(12)]
        process.kill()
    assert [read["cycle"] for read in decoded(dump)["transactions"]][:6] == cycles[:6]
    # A kill may also fall in the middle of a line or a block.
    dump.write_bytes(dump.read_bytes()[:-9].rstrip())
    assert [read["cycle"] for read in decoded(dump)["transactions"]][:6] == cycles[:6]
    assert f"warning: {dump} was cut short" in waves(dump).stderr
    if name.endswith("fst"):
        os.remove(f"{dump}.hier")
        assert "neither at its end nor in killed.fst.hier" in waves(dump, status=2).stderr


@pytest.mark.parametrize(
    ("contents", "message"),
    [
        (b"", "is empty"),
        (b"1,2,3\n", "is not an FST or a VCD file"),
        (bytes(5000), "is not an FST or a VCD file"),
        (random.Random(0).randbytes(5000), "is not an FST or a VCD file"),
        (b"$date today $end\n$scope mod", "ends before its first value"),
        (b"$enddefinitions $end\n#0\n", "no scope in"),
        (b"$var wire $end $enddefinitions $end\n", "is damaged"),
        (gzip.compress(b"$date"), "if it is compressed, unpack it"),
    ],
    ids=range(8),
)
def test_a_file_that_is_no_waveform_is_refused(tmp_path, waves, contents, message):
    (tmp_path / "file").write_bytes(contents)
    assert message in waves(tmp_path / "file", status=2).stderr


def test_damage_inside_a_file_gives_one_message(finished, tmp_path):
    whole = finished("soc.fst")[0].read_bytes()
    (tmp_path / "bad.fst").write_bytes(whole[:-300] + b"\xff" * 300)
    command = [sys.executable, "-m", "veclane.cli", "waves", "bad.fst"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (2, "")
    assert done.stderr.startswith("error: bad.fst is damaged") and "panicked" not in done.stderr


def test_a_reader_that_dies_is_reported(waves, monkeypatch, finished):
    monkeypatch.setattr("pywellen.Waveform", lambda *_, **__: os._exit(134))
    assert "is damaged, or too large" in waves(finished("soc.fst")[0], status=2).stderr


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("absent.fst", "absent.fst: No such file"),
        (".", "is not an FST or a VCD file"),
        ("w --cycles 9:3", "--cycles 9:3 ends before it begins"),
        ("w --cycles -5", "--cycles takes FIRST:LAST"),
        ("w --address 1f", "--address takes FIRST:LAST"),
        ("w --command gahter", "did you mean 'gather'"),
        ("w --only read", "did you mean 'reads'"),
        ("w --view soon", "takes a cycle or 'all'"),
        ("w --view 5 --json", "takes no filter"),
    ],
)
def test_a_bad_argument_is_named(waves, arguments, message):
    assert message in waves(*arguments.split(), status=2).stderr
