"""Reading Verilator's counts of a small design, and merging, keeping and reporting coverage."""

import json
import pickle
import subprocess
from dataclasses import replace
from html import unescape
from pathlib import Path

import pytest

from veclane.isa.config import PRESETS
from veclane.tb.coverage import Coverage, database, scores
from veclane.tb.coverage.__main__ import main
from veclane.tb.coverage.lcov import tracefile
from veclane.tb.coverage.migrate import renamed
from veclane.tb.coverage.points import all_bins, bins
from veclane.tb.coverage.scores import Ratio, Scores
from veclane.tb.coverage.waivers import Waiver
from veclane.toolchain import tools

#: Between them, they have every bin.
TINY, DEFAULT = PRESETS["tiny"], replace(PRESETS["default"], arithmetic_width=8)

VERILOG = """\
module veclane (input wire clk, input wire [1:0] way);
  wire [1:0] seen$2;
  veclane_inner inner (.clk(clk), .way(way), .seen(seen$2));
  `ifndef VECLANE_NO_PROBES
  wire \\way.low  = way[0];
  `endif
endmodule
module veclane_inner (input wire clk, input wire [1:0] way,
    output reg [1:0] seen = 2'h0);
  always @(posedge clk) begin
    if (way<2'h1) begin
      seen[0] <= 1'h1;
    end
    if (way == 2'h3) begin
      seen[1] <= 1'h1;
    end
  end
endmodule
"""
MAIN = """
#include "Vveclane.h"
// Compiled as one file with the library, which takes a fraction of the time.
#include "verilated.cpp"
#include "verilated_cov.cpp"
#include "verilated_threads.cpp"
int main(int argc, char** argv) {
    Vveclane lane;
    for (char* way = argv[1]; *way; way++)
        for (int clk : {0, 1}) lane.way = *way - '0', lane.clk = clk, lane.eval();
    lane.contextp()->coveragep()->write("coverage.log");
}
"""


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    """Gives the coverage of clocking the design once for each digit of ``ways``."""
    folder, tool = tmp_path_factory.mktemp("design"), tools.find("verilator")
    (folder / "veclane.v").write_text(VERILOG)
    (folder / "main.cpp").write_text(MAIN)
    options = ["--cc", "--exe", "--build", "--coverage-line", "--coverage-toggle"]
    options += ["-MAKEFLAGS", "OPT_FAST=-O0 VM_GLOBAL_FAST="]
    build = [tool.path, *options, "veclane.v", "main.cpp"]
    subprocess.run(build, cwd=folder, env=tool.environment(), check=True)

    def run(ways, verilog=folder / "veclane.v"):
        subprocess.run([folder / "obj_dir/Vveclane", ways], cwd=folder, check=True)
        return Coverage.of({"coverage": (folder / "coverage.log").read_text()}, TINY, verilog)

    return run


def sampled(config=TINY, misses=()):
    log = "".join(f"{0 if n in misses else n + 1}\n" for n in range(len(bins(config))))
    return Coverage.of({"functional": log, "simulator": ""}, config, None)


def merged(*parts):
    total = Coverage()
    for part in parts:
        total.merge(pickle.loads(pickle.dumps(part)))
    return total


def report(coverage, folder):
    Scores(coverage).write_html(folder / "report.html")
    return (folder / "report.html").read_text()


@pytest.mark.slow
def test_lines_and_toggles_are_those_of_the_logic(run):
    [design] = Scores(run("0" * 10 + "1")).designs
    assert [(line.number, line.kind, hits) for line, hits, _ in design.lines] == [
        *((10, "block", 11), (11, "if", 10), (11, "else", 1), (14, "if", 0), (14, "else", 11))
    ]
    toggles = {
        wire.name: (hit, wire.points) for wire, hit in design.wires if wire.module == "veclane"
    }
    assert toggles == {"clk": (2, 2), "way": (1, 4), "seen$2": (1, 4)}
    assert list(design.blocks()) == ["inner", "veclane"]


@pytest.mark.slow
def test_runs_of_one_text_add_up(run):
    [design] = Scores(merged(run("00"), run("13"))).designs
    assert [hits for _, hits, _ in design.lines] == [4, 2, 2, 1, 3]
    assert [hit for wire, hit in design.wires if wire.name == "seen"] == [2]


@pytest.mark.slow
def test_another_text_is_another_design(run, tmp_path):
    (tmp_path / "other.v").write_text(VERILOG + "// changed\n")
    assert len(Scores(merged(run("0"), run("0", tmp_path / "other.v"))).designs) == 2


@pytest.mark.slow
def test_an_lcov_line_is_hit_only_if_all_its_points_are(run):
    [counts] = run("001").designs.values()
    assert counts.is_of(VERILOG.encode()) and not counts.is_of(b"")
    rows = tracefile([(counts, lambda line: (Path("/my lane.v"), line + 100))]).splitlines()
    assert rows == [
        *("TN:veclane", "SF:/my lane.v"),
        *("BRDA:111,0,0,2", "BRDA:111,0,1,1", "BRDA:114,0,0,0", "BRDA:114,0,1,3", "BRF:4", "BRH:3"),
        *("DA:110,3", "DA:111,1", "DA:114,0", "LF:3", "LH:2", "end_of_record"),
    ]


def shortfalls(*parts):
    return Scores(merged(*parts)).shortfalls()


@pytest.mark.slow
def test_coverage_is_closed_only_when_bins_and_lines_are(run):
    types = sum(point == "op.type" for point, _ in all_bins())
    holed = sampled(misses=[1]), sampled(DEFAULT, misses=[1])
    assert shortfalls(*holed, run("01")) == [
        f"op.type lacks 1 of {types} bins: COMPARES / UINT16",
        "lines of tiny: 80.0% (4 of 5), below 98%",
    ]
    assert shortfalls(*holed, sampled(misses=[2]), run("03")) == []


@pytest.mark.slow
def test_what_was_not_measured_is_not_closed(run, tmp_path):
    absent = len(all_bins()) - len(bins(TINY))
    assert shortfalls(sampled()) == [f"{absent} bins were never sampled", "no lines were counted"]
    for parts in (), (sampled(), run("03")), (sampled(), sampled(DEFAULT)):
        assert ">Not closed." in report(merged(*parts), tmp_path)
    assert ">Closed." in report(merged(sampled(), sampled(DEFAULT), run("03")), tmp_path)


def test_figures_are_never_rounded_up():
    assert (Ratio(9999, 10000).percent, Ratio(9799, 10000).reaches(98)) == ("99.9%", False)
    assert Ratio(98, 100).reaches(98)


def test_bins_of_other_configurations_are_reported_apart():
    absent = len(all_bins()) - len(bins(TINY))
    assert f"; {absent} more were not sampled" in Scores(sampled()).summary()[0]
    assert Scores(merged(sampled(), sampled(DEFAULT))).summary() == [
        f"functional coverage: 100.0% ({len(all_bins()):,} of {len(all_bins()):,}) bins"
    ]


def test_a_log_of_another_configuration_is_refused():
    with pytest.raises(ValueError, match="shorter"):
        Coverage.of({"functional": "1\n2\n"}, TINY, None)


@pytest.mark.slow
def test_waivers_are_shown_beside_raw_figures_and_when_they_are_wrong(run, tmp_path, monkeypatch):
    waivers = [
        Waiver("three", r"veclane\.inner", "if", "2'h3", "Never three."),
        Waiver("zero", ".*", "if", "2'h1", "Never zero."),
        Waiver("stale", "veclane", ".*", "way", "Elsewhere."),
    ]
    monkeypatch.setattr(scores, "WAIVERS", waivers)
    coverage = merged(sampled(), sampled(DEFAULT), run("01"))
    assert shortfalls(coverage) == []
    assert (
        Scores(coverage).summary()[1].startswith("tiny: lines 100.0% (3 of 3), 80.0% raw; toggles ")
    )
    assert Scores(coverage).summary()[2:] == [
        "waived but hit, 1 of 1 lines: zero",
        "a waiver matches no line: stale",
    ]
    page = report(coverage, tmp_path)
    assert "Never three." in page
    assert page.count("hit after all") == page.count("matches no line") == 1


@pytest.mark.slow
def test_the_report_shows_holes_first_and_needs_no_other_file(run, tmp_path):
    page = report(merged(sampled(misses=[1]), run("1")), tmp_path)
    holes = page[page.index('id="holes"') : page.index('id="plan"')]
    assert "COMPARES / UINT16" in holes and "if (way<2'h1) begin" in unescape(holes)
    assert "way<2" not in page and "Not closed" in page
    assert "src=" not in page and page.count("href=") == page.count('href="#')
    assert "No cover point was sampled" in report(Coverage(), tmp_path)


@pytest.mark.slow
def test_a_file_keeps_everything(run, tmp_path):
    coverage = merged(sampled(misses=[5]), sampled(DEFAULT, misses=[5]), run("01"))
    coverage.save(tmp_path / "kept.json")
    opened = Coverage.open(tmp_path / "kept.json")
    assert report(opened, tmp_path) == report(coverage, tmp_path)
    assert report(merged(opened, run("3")), tmp_path) == report(
        merged(coverage, run("3")), tmp_path
    )


def resealed(change):
    def edit(text):
        document = json.loads(text)
        change(document["contents"])
        return json.dumps(document | {"checksum": database._FORMAT._seal(document["contents"])})

    return edit


@pytest.mark.slow
@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda text: text[:-100], "is damaged or cut short"),
        (lambda text: text.replace('"count": 2', '"count": 3'), "its checksum does not match"),
        (lambda text: text.replace('"version": 2', '"version": 3'), "version 3 .* upgrade"),
        (lambda text: text.replace('"version": 2', '"version": 0'), "version 0 is newer or wrong"),
        (lambda text: "", "is not a coverage file"),
        (lambda text: "[1]", "is not a coverage file"),
        (resealed(lambda contents: contents.pop("runs")), "is damaged"),
        (resealed(lambda contents: contents["designs"][0]["hits"].pop()), "is damaged"),
        (resealed(lambda contents: contents["designs"][0].update(names="AAAA")), "is damaged"),
        (resealed(lambda c: c["points"].update(old={"x": 1})), "another test plan, .* old: x"),
    ],
)
def test_a_file_that_cannot_be_trusted_is_refused(run, tmp_path, edit, message):
    path = tmp_path / "kept.json"
    merged(sampled(), run("0")).save(path)
    path.write_text(edit(path.read_text()))
    with pytest.raises(ValueError, match=f"kept.json: .*{message}"):
        Coverage.open(path)


def test_a_huge_file_is_refused_unread(tmp_path):
    with open(path := tmp_path / "dump.vcd", "wb") as huge:
        huge.truncate(1 << 40)
    with pytest.raises(ValueError, match=r"dump\.vcd: this is not a coverage.* than 256 MiB"):
        Coverage.open(path)


@pytest.mark.slow
def test_the_gate_passes_only_closed_coverage(run, tmp_path, capsys):
    def gate(*parts):
        merged(*parts).save(path := tmp_path / "coverage.json")
        return main([str(path)]), capsys.readouterr().out

    assert gate(sampled(), sampled(DEFAULT), run("03")) == (0, "Coverage is closed.\n")
    assert gate(sampled(), sampled(DEFAULT)) == (1, "no lines were counted\n")
    with pytest.raises(SystemExit, match="2"):
        main([__file__])
    assert "is not a coverage file" in capsys.readouterr().err


#: Release 0.1.0 wrote it: six seeds with --lines on a lane with two generators, and one on tiny.
VERSION_1 = Path(__file__).with_name("version1.json")


def test_a_file_of_version_1_opens_whole():
    written = json.loads(VERSION_1.read_text())["contents"]["points"]
    coverage = Coverage.open(VERSION_1)
    points = Scores(coverage).points
    assert sorted(n for point in points.values() for n in point.hits.values()) == sorted(
        n for counts in written.values() for n in counts.values()
    )
    for point, label, old_point, old_label in [
        ("combiner.scheduler", "eviction", "combiner.rounds", "a line goes out for another"),
        ("combiner.scheduler", "bank conflict", "combiner.rounds", "lanes take turns at a bank"),
        ("stall.queue", "write transactions", "stall.queue", "writer.sender.in_flight"),
        ("stall.queue", "read transactions", "stall.queue", "reader.in_flight"),
    ]:
        assert points[point].hits[label] == written[old_point][old_label] > 0
    assert "COMPARES / BOOL" in points["op.type"].unsampled
    assert "READER / INDEX_RANGE" in points["fault.recorded"].unsampled

    # The figures are those that 0.1.0 printed, but for two lines whose waiver is gone.
    functional, design, caveat = Scores(coverage).summary()
    assert caveat == "it counts 7 runs on an unrecorded design"
    assert caveat in Scores(coverage).shortfalls()
    assert functional.startswith("functional coverage: 32.5% (779 of 2,395) bins; ")
    assert design.endswith(
        "lines 97.2% (2,008 of 2,065), 95.8% raw; toggles 90.8% (83,924 of 92,400)"
    )


def test_no_bin_has_a_name_that_an_older_file_used_for_another():
    assert [each for each in all_bins() if renamed(*each) != each] == []


@pytest.mark.slow
def test_a_file_of_version_1_merges_and_is_saved_as_a_new_one(run, tmp_path):
    old, new = Coverage.open(VERSION_1), merged(sampled(), run("0"))
    merged(old, new, old).save(tmp_path / "both.json")
    both = Coverage.open(tmp_path / "both.json")
    assert both.hits == old.hits + old.hits + new.hits
    assert (len(both.designs), both.runs.total()) == (2, 2 * 7 + 2)
    assert "reader_generator" in report(merged(old, new), tmp_path)
