"""Finding and installing tools, with mock programs and a conda channel in a local folder."""

import hashlib
import io
import json
import subprocess
import tarfile
from concurrent.futures import ThreadPoolExecutor

import pytest

from veclane.sim.errors import ToolError
from veclane.toolchain import cache, tools


def mock_icarus(version):
    return f"#!/bin/sh\necho 'Icarus Verilog version {version} (stable)'\n"


def put_on_path(folder, text):
    folder.mkdir(exist_ok=True)
    (folder / "iverilog").write_text(text)
    (folder / "iverilog").chmod(0o755)
    return folder / "iverilog"


def publish(channel):
    index = {"name": "iverilog", "version": "12.0", "build": "0", "build_number": 0, "depends": []}
    paths = {"paths_version": 1, "paths": [{"_path": "bin/iverilog", "path_type": "hardlink"}]}
    files = {
        "info/index.json": json.dumps(index),
        "info/paths.json": json.dumps(paths),
        "bin/iverilog": mock_icarus("12.0"),
    }
    package = channel / "noarch" / "iverilog-12.0-0.tar.bz2"
    package.parent.mkdir(parents=True)
    with tarfile.open(package, "w:bz2") as archive:
        for name, text in files.items():
            member = tarfile.TarInfo(name)
            member.size, member.mode = len(text), 0o755
            archive.addfile(member, io.BytesIO(text.encode()))
    record = {**index, "subdir": "noarch", "md5": hashlib.md5(package.read_bytes()).hexdigest()}
    package.with_name("repodata.json").write_text(json.dumps({"packages": {package.name: record}}))


@pytest.fixture(autouse=True)
def bare_machine(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", f"{tmp_path / 'first'}:{tmp_path / 'second'}")
    monkeypatch.setenv(cache.CACHE_SETTING, str(tmp_path / "cache"))
    monkeypatch.setenv(tools.CHANNEL_SETTING, (tmp_path / "channel").as_uri())
    monkeypatch.delenv(tools.NO_INSTALL_SETTING, raising=False)


def test_the_first_good_copy_on_path_is_used(tmp_path):
    put_on_path(tmp_path / "first", mock_icarus("9.7"))
    good = put_on_path(tmp_path / "second", mock_icarus("11.0"))
    assert tools.find("icarus") == tools.Tool("icarus", "11.0", good, "PATH")
    assert not (tmp_path / "cache").exists()


@pytest.mark.parametrize(
    ("program", "problem"),
    [
        (None, "iverilog is not on PATH"),
        (mock_icarus("10.3"), "is version 10.3, older than 11.0"),
        ("#!/bin/sh\nexit 1\n", "does not run"),
        ("not a program", "does not run"),
    ],
)
def test_with_installing_turned_off_the_error_says_what_to_do(
    program, problem, tmp_path, monkeypatch
):
    monkeypatch.setenv("VECLANE_NO_INSTALL", "1")
    if program:
        put_on_path(tmp_path / "first", program)
    with pytest.raises(ToolError, match=f"{problem}. Put iverilog 11.0 .*unset VECLANE_NO_INSTALL"):
        tools.find("icarus")


def test_a_survey_installs_nothing(tmp_path):
    publish(tmp_path / "channel")
    assert [(found.name, found.tool, found.problem) for found in tools.survey()] == [
        ("icarus", None, "iverilog is not on PATH"),
        ("verilator", None, "verilator is not on PATH"),
        ("yosys", None, "yosys is not on PATH"),
    ]
    assert not (tmp_path / "cache").exists()


def test_many_callers_share_one_announced_install(tmp_path, capfd):
    publish(tmp_path / "channel")
    with ThreadPoolExecutor() as pool:
        (tool,) = set(pool.map(tools.find, ["icarus"] * 4))
    assert (tool.version, tool.source) == ("12.0", "conda-forge")
    assert tools.survey()[0].tool == tool
    out, err = capfd.readouterr()
    assert (out, err.count("\n")) == ("", 1)
    assert "installing it from conda-forge" in err


def test_a_failed_or_interrupted_install_is_redone(tmp_path):
    with pytest.raises(ToolError, match=r"could not install iverilog(.|\n)*again when online"):
        tools.find("icarus")
    put_on_path(tmp_path / "cache/tools/icarus/bin", mock_icarus("99.0"))
    publish(tmp_path / "channel")
    assert tools.find("icarus").version == "12.0"


def test_a_tool_in_an_awkward_folder_gets_a_path_that_a_shell_can_take(tmp_path, monkeypatch):
    monkeypatch.setenv(cache.CACHE_SETTING, str(tmp_path / "Zoë's cache"))
    publish(tmp_path / "channel")
    tool = tools.find("icarus")
    assert "12.0" in subprocess.getoutput(f"{tool.path} -V")
    assert tool.path.resolve().is_relative_to(tmp_path / "Zoë's cache")
    tool.prefix.unlink()
    assert tools.find("icarus") == tool
    tool.prefix.unlink()


def test_an_unknown_tool_is_refused():
    with pytest.raises(ValueError, match="unknown tool 'vcs': choose from icarus, verilator"):
        tools.find("vcs")
