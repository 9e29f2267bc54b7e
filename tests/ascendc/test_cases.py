"""The API, through one program that holds every case and every error."""

import re
from pathlib import Path

import pytest

from veclane import launch
from veclane.ascendc import compile_program, run_program
from veclane.launch import Device
from veclane.sim import Config, Memory, Mismatch
from veclane.sim.user_verilog import UserVerilog

from ..diagnose.bugs import broken


def _marks(line):
    """The restrictions of the vendor's two pages are checked in every run."""
    return () if re.search(r"Compares|Select", line) else pytest.mark.slow


CASES, ERRORS = (Path(__file__).with_name(name) for name in ("cases.cpp", "errors.cpp"))
NAMES = re.findall(r"^CASE\((\w+)\)", CASES.read_text(), re.MULTILINE)
ERROR_LINES = [
    pytest.param(number, *found.groups(), id=f"line{number}", marks=_marks(line))
    for number, line in enumerate(ERRORS.read_text().splitlines(), start=1)
    if (found := re.match(r' +(\w+)\("(.*?)", ', line))
]
TINY, SMALL = Config.preset("tiny"), Config(ub_bytes=4096)


@pytest.fixture(scope="module")
def program():
    return compile_program([CASES, ERRORS])


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("backend", ["model", pytest.param("verilator", marks=pytest.mark.slow)])
def test_case(program, name, backend):
    run_program(program, [name], device := Device(backend=backend))
    assert device.launches


@pytest.mark.parametrize(("line", "kind", "message"), ERROR_LINES)
def test_error(program, line, kind, message):
    with pytest.raises(getattr(launch, kind), match=re.escape(message)) as caught:
        run_program(program, [str(line)], Device(backend="model", config=SMALL))
    assert caught.type.__name__ == kind
    assert str(caught.value).startswith(f"{ERRORS}:{line}: ")
    assert f'\n    {kind}("' in str(caught.value)


def test_a_program_that_fails_is_an_error(program):
    with pytest.raises(launch.ProgramError, match=r"cases\.cpp exited with status 3"):
        run_program(program, ["0"], Device(backend="model"))


def test_scalar_loads_are_counted_and_charged(program):
    device = Device(config=TINY, memory=Memory(latency=200))
    run_program(program, ["follow_links"], device)
    [record] = device.launches
    assert record.scalar_loads == 5
    assert 6 * 200 < record.cycles < 7 * 200 + 300
    lines = CASES.read_text().splitlines()
    assert all("links." in lines[each["line"] - 1] for each in record.profile)


@pytest.mark.slow
def test_a_mismatch_names_the_line(program, tmp_path):
    (lane := tmp_path / "lane.v").write_text(broken("the last word is selected backwards"))
    with pytest.raises(Mismatch, match=r"wrong: Select at .*cases\.cpp:\d+\n +Select\(c, m, a, b,"):
        run_program(
            program, ["select_by_bits"], Device(config=TINY, verilog=UserVerilog.read([lane]))
        )


def test_a_copy_of_part_of_a_block_is_warned_of(program, capsys):
    run_program(program, ["copies_with_gaps"], Device(backend="model"))
    assert re.fullmatch(r"warning: .*cases\.cpp:\d+: DataCopy: .*\n", capsys.readouterr().err)


def test_arithmetic_is_refused_on_a_lane_without_it(program):
    with pytest.raises(launch.Unsupported, match=r"cases\.cpp:\d+: Add: .*arithmetic=False"):
        run_program(program, ["arithmetic"], Device(backend="model", config=TINY))
