import os
import re
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest
from amaranth.hdl import Fragment
from amaranth.hdl._dsl import FSM

from veclane.hdl.lane import Lane as LaneDesign
from veclane.isa.config import PRESETS, Config, has_loader
from veclane.isa.ops import Unit
from veclane.sim.backends import verilator
from veclane.sim.clock import edge_time
from veclane.sim.design import hierarchy, verilog_file
from veclane.toolchain import tools
from veclane.waves import views
from veclane.waves.dump import COUNTERS_SCOPE, Dump
from veclane.waves.lane import Lane
from veclane.waves.layout import GROUPS, STATES

SOME_PRESETS = [pytest.param(p, marks=[pytest.mark.slow] * (p != "tiny")) for p in PRESETS]
OPS = ["0 LOAD", "1 GATHER", "2 COMPARES", "3 SELECT_BITS", "4 STORE", "5 SCATTER"]


def rows_of(preset):
    rows = (row for rows in GROUPS.values() for row in rows)
    return [row for row in rows if has_loader(PRESETS[preset]) or "loader" not in row[1]]


def inside(preset):
    return [path for _, path in rows_of(preset) if not path.startswith(COUNTERS_SCOPE)]


def lines(dump, suffix, pattern):
    return re.findall(f"^{pattern}$", dump.with_suffix(suffix).read_text(), re.MULTILINE)


def write_views(dump, **options):
    return views.write_views(Lane(Dump(dump)), dump, **options)


def times(dump):
    """GTKWave's cursor, and its 26 markers."""
    [line] = lines(dump, ".gtkw", r"\*\S+ (.*)")
    return [int(word) for word in line.split()]


def variables(dump):
    return {s.full_name: s for scope in Dump(dump).scopes.values() for s in scope.values()}


@pytest.mark.parametrize("preset", SOME_PRESETS)
def test_both_files_list_every_row_under_a_name_that_the_dump_has(preset, record, request):
    backend = request.config.getoption("backend") or "icarus"
    if (preset, backend) == ("tiny", "icarus"):
        dump, _ = request.getfixturevalue("recorded")
    else:
        [dump] = record("start.fst", preset=preset, backend=backend, window=(2, 3))
    known = variables(dump)
    traces = lines(dump, ".gtkw", r"\+\{(.*)\} (\S+?)(?:\[(\d+):0\])?")
    assert [label for label, _, _ in traces] == [label for label, _ in rows_of(preset)]
    assert all(known[name].width == int(top or 0) + 1 for _, name, top in traces)

    added = lines(dump, ".sucl", "variable_add (.*)")
    assert len(added) > 0.8 * len(traces) and set(added) <= set(known)
    # Surfer would take a dot in a signal's own name for the end of a scope's.
    assert {name.rpartition(".")[0] for name in added} <= set(Dump(dump).scopes)


@pytest.mark.parametrize("preset", SOME_PRESETS)
def test_each_row_names_one_signal_that_verilator_traces(preset):
    signals = hierarchy(Config.preset(preset))
    assert max(signals.find(name).width for name in inside(preset)) <= verilator.WIDEST_TRACE
    assert not any(part.startswith("_") for name in inside(preset) for part in name.split("."))


@pytest.mark.parametrize("preset", SOME_PRESETS)
def test_no_signal_is_numbered_after_an_instance_beside_it(preset):
    """GTKWave sorts a signal ``a$2`` behind a scope ``a``, and searches as if it came before.

    It then fails to find some signals in that scope.
    """
    modules = hierarchy(Config.preset(preset)).modules
    paths = (f"{at}.{name}".lstrip(".") for at, each in modules.items() for name in each.signals)
    assert not [
        path for path in paths if path not in modules and re.sub(r"\$\d+$", "", path) in modules
    ]


@pytest.mark.slow
def test_verilator_declares_every_row_in_its_trace(tmp_path, recorded):
    """Compiling what it writes would take over a minute."""
    tool, source = tools.find("verilator"), verilog_file(Config.preset("tiny"))
    options = ["--cc", "--top-module", "veclane", "-Wno-fatal", *verilator.TRACE_OPTIONS[".fst"]]
    command = [tool.path, *options, "--output-split", "0", "--Mdir", tmp_path, source]
    subprocess.run(command, env=tool.environment(), check=True, capture_output=True)
    text = "".join(path.read_text() for path in sorted(tmp_path.glob("*Trace*Slow.cpp")))
    declared = set(re.findall(r'(?i)decl.*?"(.+?)"', text))
    lane = Lane(Dump(recorded[0]))
    assert {lane[name].name for name in inside("tiny")} <= declared


def test_states_have_the_designs_own_codes():
    def machines(fragment, path):
        for fsm in fragment.generated.values():
            if isinstance(fsm, FSM):
                yield f"{path}.{fsm.state.name}", tuple(sorted(fsm.encoding, key=fsm.encoding.get))
        for part, name, _ in fragment.subfragments:
            yield from machines(part, f"{path}.{name}".lstrip("."))

    assert dict(machines(Fragment.get(LaneDesign(Config.preset("tiny")), None), "")) == STATES


def test_groups_follow_a_command_through_the_lane(recorded):
    dump, _ = recorded
    order = ["Commands", "Decoder", "Dispatcher", "Reader", "Vector", "Writer", "Faults"]
    assert lines(dump, ".sucl", "divider_add (.*)")[1:-1] == order
    assert lines(dump, ".gtkw", "@800200\n-(.*)")[1:-1] == order


def test_a_marker_stands_where_each_command_starts(recorded):
    dump, _ = recorded
    assert lines(dump, ".gtkw", r"\[markername\] [A-F](.*)") == OPS
    places = times(dump)[1 : 1 + len(OPS)]
    assert lines(dump, ".sucl", r"marker_set (\w+) (\d+)") == [
        (op.replace(" ", "_"), str(time)) for op, time in zip(OPS, places, strict=True)
    ]
    lane = Lane(Dump(dump))
    units = ["reader", "reader", "vector", "vector", "writer", "writer"]
    for unit, time in zip(units, places, strict=True):
        for name in ("valid", "ready"):
            assert lane[f"{unit}.control__job__{name}"].before([time + 1]) == 1


def test_both_viewers_name_codes(recorded):
    dump, _ = recorded
    [opcodes, *_] = lines(dump, ".gtkw", r"\^\d+ (.*)\n\+\{opcode\}.*")
    with open(opcodes) as table:
        assert "33 GATHER\n" in list(table)

    items = lines(dump, ".sucl", "(?:variable|divider)_add (.*)")
    formats = {
        items[int("".join(f"{ord(letter) - ord('a'):x}" for letter in place), 16)]: name
        for place, name in lines(dump, ".sucl", r"item_focus (\w+)\nitem_set_format (\w+)")
    }
    for signal, expected in {
        "supervisor.cause": {"Bits = 3", "3 GM_RANGE"},
        "dispatcher.dispatching_state": {"Bits = 3", "4 ISSUE"},
        "dispatcher.reader_scoreboard.oldest": {"Bits = 32", "1 1 GATHER", "2 -"},
    }.items():
        mapping = dump.parent / ".surfer/mappings" / formats[f"veclane.{signal}"]
        assert expected <= set(mapping.read_text().splitlines())


def test_gtkwave_gets_the_26_commands_nearest_to_the_chosen_cycle(repetitive, waves):
    dump, outcome = repetitive
    assert lines(dump, ".gtkw", r"\[markername\] [AZ](\d+) .*") == ["0", "25"]
    assert len(lines(dump, ".sucl", "marker_set .*")) == 30

    gtkwave, surfer = waves(dump, "--view", outcome.cycles).stdout.splitlines()
    assert shlex.split(gtkwave) == ["gtkwave", str(dump.with_suffix(".gtkw"))]
    assert shlex.split(surfer)[-2:] == [f"./{dump.stem}.sucl", f"./{dump.name}"]
    assert lines(dump, ".gtkw", r"\[markername\] [AZ](\d+) .*") == ["4", "29"]
    assert times(dump)[0] == edge_time(outcome.cycles) - 1
    assert lines(dump, ".sucl", r"cursor_set (\d+)")[-1] == str(times(dump)[0])
    assert "has no cycle 99999: it holds 1 to" in waves(dump, "--view", 99999, status=2).stderr


@pytest.fixture
def copied(recorded, tmp_path):
    """A dump with nothing beside it."""
    return Path(shutil.copy(recorded[0], tmp_path))


@pytest.mark.parametrize("suffix", [".gtkw", ".sucl"])
def test_a_view_that_the_user_made_or_edited_is_moved_aside(copied, suffix, waves):
    (view := copied.with_suffix(suffix)).write_text("mine\n")
    assert f"your own {view} is now run.saved1{suffix}" in waves(copied, "--view=all").stderr
    assert write_views(copied, focus=50) == []
    view.write_text(edited := view.read_text() + "mine\n")
    write_views(copied)
    kept = sorted(copied.parent.glob("run.saved*"))
    assert [file.read_text() for file in kept] == ["mine\n", edited]


@pytest.mark.parametrize("name", ["run.names/opcode.txt", ".surfer/mappings/veclane_fault_3"])
def test_a_translate_file_that_the_user_edited_is_moved_aside(copied, name):
    write_views(copied)
    table = copied.parent / name
    table.write_text(edited := table.read_text() + "7 MINE\n")
    [warning] = write_views(copied)
    assert table.with_name(warning.split()[-1]).read_text() == edited
    # With no checksum and with nothing of its own, as release 0.1 wrote it.
    table.write_text("".join(table.read_text().splitlines(keepends=True)[1:-1]))
    assert write_views(copied) == []


@pytest.mark.parametrize(
    ("signal", "added"),
    [
        ("m_axi_wstrb", ["m_axi_wstrb"]),
        ("buffer.ram_1.wr_en", ["buffer.ram_1.wr_en"]),
        ("dispatcher.i__payload.fault", ["dispatcher.i__payload.fault"]),
        ("vector.dst__payload.data", []),
    ],
)
def test_a_named_signal_joins_the_overview_unless_it_is_in_sight(copied, signal, added):
    write_views(copied, unit=Unit.VECTOR, signal=signal)
    labels = lines(copied, ".gtkw", r"\+\{(.*)\} .*")
    assert labels[len(GROUPS["Overview"]) : labels.index("job valid")] == added


def test_a_name_need_not_be_utf_8(copied):
    write_views(dump := copied.rename(copied.with_name(os.fsdecode(b"caf\xe9.fst"))))
    assert b"caf\xe9.fst" in dump.with_suffix(".gtkw").read_bytes() and not Dump(dump).is_cut


@pytest.mark.parametrize(
    ("name", "make"), [("run.names", Path.touch), (".surfer", Path.touch), ("run.gtkw", Path.mkdir)]
)
def test_what_is_in_the_viewers_way_is_named_before_the_run(record, tmp_path, name, make):
    make(tmp_path / name)
    with pytest.raises(ValueError, match=f"{name} is in the way"):
        record(tmp_path / "run.fst")
    assert os.listdir(tmp_path) == [name]


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"window": (9, 3)}, ValueError, "from cycle 9 to 3 is empty"),
        ({"window": (-5, 3)}, ValueError, "cycles count from 1"),
        ({"window": 7}, TypeError, "a first and a last cycle"),
        ({"window": (1.5, 3)}, TypeError, "a first and a last cycle"),
        ({"window": range(3, 5)}, TypeError, "a first and a last cycle"),
        ({"name": "run.gtkw"}, ValueError, "a name for a viewer's file"),
        ({"name": "run\n^>1 echo.fst"}, ValueError, "no line break"),
    ],
)
def test_a_bad_window_or_name_is_refused(record, options, error, message):
    with pytest.raises(error, match=message):
        record(**{"name": "run.fst", **options})
