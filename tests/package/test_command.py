"""``veclane generate``, on Verilog from the cache."""

import pytest
from typer.testing import CliRunner

from veclane.cli.app import app
from veclane.hdl import generate
from veclane.sim.design import verilog_file


@pytest.fixture
def veclane(folder, monkeypatch):
    monkeypatch.chdir(folder)
    monkeypatch.setattr(generate, "verilog", lambda config: verilog_file(config).read_text())
    return lambda *options: CliRunner().invoke(app, ["generate", "--preset=tiny", *options])


def contents(folder, pattern="*"):
    return {path.name: path.read_bytes() for path in folder.glob(pattern) if path.is_file()}


def test_a_prefix_gives_the_same_files_under_another_name(veclane, folder):
    assert veclane("-o", "out", "--prefix", "a").exit_code == 0
    written = contents(folder / "out")
    plain = {
        name.removeprefix("a_"): text.replace(b"a_veclane", b"veclane").replace(b"A_VEC", b"VEC")
        for name, text in written.items()
    }
    assert all(name.startswith("a_veclane") for name in written)
    assert plain == contents(folder, "veclane*")


def test_a_bad_prefix_writes_nothing(veclane, folder):
    result = veclane("-o", "out", "--prefix", "../a")
    assert result.exit_code == 2 and "'../a' cannot start a name" in result.stderr
    assert not (folder / "out").exists()


def test_a_file_that_cannot_be_written_leaves_the_others_as_they_were(veclane, folder):
    (folder / "npu_veclane.h").unlink()
    (folder / "npu_veclane.h").mkdir()
    before = contents(folder)
    result = veclane("-o", ".", "--prefix", "npu")
    assert result.exit_code == 2 and "npu_veclane.h: Is a directory" in result.stderr
    assert contents(folder) == before
