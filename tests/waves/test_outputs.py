"""Waves and traces replace no file of the user's, and an incomplete dump is an error."""

import errno
import re
import shutil
from pathlib import Path

import pytest

from veclane.kernel import Kernel
from veclane.sim import Config, run
from veclane.sim.errors import SimulationError
from veclane.sim.waves import require_outputs, waves_kept


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize(("option", "kind"), [("waves", "waveform"), ("trace", "trace")])
@pytest.mark.parametrize("contents", ["[3, 1, 2]", "$HOME"])
def test_a_file_of_another_kind_is_not_replaced(option, kind, contents):
    Path("ids.json").write_text(contents)
    with pytest.raises(ValueError, match=f"ids.json is not a {kind}, and would be overwritten"):
        run(Kernel(), config=Config.preset("tiny"), **{option: "ids.json"})
    assert Path("ids.json").read_text() == contents


def test_an_earlier_output_or_an_empty_file_is_replaced(recorded):
    shutil.copy(recorded[0], "run.fst")
    Path("trace.json").touch()
    run(Kernel(), config=Config.preset("tiny"), waves="run.fst", trace="trace.json")
    require_outputs(Path("run.fst"), Path("trace.json"))
    assert Path("run.fst").read_bytes() != recorded[0].read_bytes()
    assert "traceEvents" in Path("trace.json").read_text()


@pytest.mark.parametrize("name", ["run.fst", "run.fst.hier", "run.gtkw", "run.sucl", "trace"])
def test_no_output_may_be_an_input_by_any_link(name):
    Path("input").touch()
    Path(name).symlink_to("input")
    with pytest.raises(ValueError, match=f"{name} is an input"):
        require_outputs(Path("run.fst"), Path("trace"), [Path("input")])


def without_a_middle(data):
    times = [found.start() for found in re.finditer(rb"\n#", data)]
    return data[: times[20]] + data[times[30] :]


@pytest.fixture(scope="module")
def vcd(record, program):
    return record("part.vcd", program, window=(1, 30))[0]


@pytest.mark.parametrize(
    ("suffix", "damage"),
    [
        (".fst", lambda data: data[:-100]),
        (".fst", lambda data: b""),
        (".vcd", lambda data: data[:-100].rstrip()),
        (".vcd", without_a_middle),
    ],
)
def test_a_dump_that_lost_writes_is_an_error(recorded, vcd, tmp_path, suffix, damage):
    whole = (recorded[0] if suffix == ".fst" else vcd).read_bytes()
    with pytest.raises(OSError, match="the disk was full") as raised:
        with waves_kept(f"run{suffix}", tmp_path) as recording:
            (tmp_path / recording.name).write_bytes(damage(whole))
    assert (raised.value.errno, raised.value.filename) == (errno.EIO, f"{tmp_path}/waves{suffix}")
    assert not list(tmp_path.glob("run.*"))


def test_a_simulator_that_fails_on_a_full_disk_leaves_no_waves(vcd, tmp_path, monkeypatch):
    monkeypatch.setattr("tempfile.TemporaryFile", lambda **_: open("/dev/full", "wb"))  # noqa: SIM115
    with pytest.raises(OSError, match="No space left"):
        with waves_kept("run.vcd", tmp_path) as recording:
            shutil.copy(vcd, tmp_path / recording.name)
            raise SimulationError("the simulator ended early")
    assert not Path("run.vcd").exists()


def test_the_listing_warns_of_a_gap(vcd, decoded):
    Path("gap.vcd").write_bytes(without_a_middle(vcd.read_bytes()))
    assert decoded(vcd)["warnings"] == []
    assert "cycles are missing from the dump" in decoded("gap.vcd")["warnings"][0]
