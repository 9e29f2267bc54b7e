"""Finding and installing tools, with mock programs and a conda channel in a local folder."""

import hashlib
import io
import json
import shutil
import subprocess
import tarfile
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from veclane.toolchain import cache, tools
from veclane.toolchain.errors import ToolError


def mock_icarus(version):
    return f"#!/bin/sh\necho 'Icarus Verilog version {version} (stable)'\n"


def put_on_path(folder, text):
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "iverilog").write_text(text)
    (folder / "iverilog").chmod(0o755)
    return folder / "iverilog"


def publish(channel, program=None):
    index = {"name": "iverilog", "version": "12.0", "build": "0", "build_number": 0, "depends": []}
    paths = {"paths_version": 1, "paths": [{"_path": "bin/iverilog", "path_type": "hardlink"}]}
    files = {
        "info/index.json": json.dumps(index),
        "info/paths.json": json.dumps(paths),
        "bin/iverilog": program or mock_icarus("12.0"),
    }
    package = channel / "noarch" / "iverilog-12.0-0.tar.bz2"
    package.parent.mkdir(parents=True, exist_ok=True)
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
        ("#!/bin/sh\necho no licence; exit 1\n", "does not run:\nno licence"),
        ("not a program", "does not run: .*Exec format error.*"),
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
    assert tools.survey() == {
        "icarus": "iverilog is not on PATH",
        "verilator": "verilator is not on PATH",
        "yosys": "yosys is not on PATH",
        "g++": "g++ is not on PATH",
    }
    assert not (tmp_path / "cache").exists()


def test_many_callers_share_one_announced_install(tmp_path, capfd):
    publish(tmp_path / "channel")
    with ThreadPoolExecutor() as pool:
        (tool,) = set(pool.map(tools.find, ["icarus"] * 4))
    assert (tool.version, tool.source) == ("12.0", "conda-forge")
    assert tools.survey()["icarus"] == tool
    out, err = capfd.readouterr()
    assert (out, err.count("\n")) == ("", 1)
    assert "installing it from conda-forge" in err


def test_a_failed_or_interrupted_install_is_redone(tmp_path):
    with pytest.raises(ToolError, match=r"could not install iverilog(.|\n)*again when online"):
        tools.find("icarus")
    put_on_path(tmp_path / "cache/tools/icarus/bin", mock_icarus("99.0"))
    publish(tmp_path / "channel")
    assert tools.find("icarus").version == "12.0"


@pytest.mark.parametrize("names", [("real", "link"), ("link", "real"), ("link", "other link")])
def test_a_cache_keeps_its_tools_by_whichever_path_it_is_reached(names, tmp_path, monkeypatch):
    (tmp_path / "real").mkdir()
    for link in ("link", "other link"):
        (tmp_path / link).symlink_to("real")
    publish(tmp_path / "channel")
    monkeypatch.setenv(cache.CACHE_SETTING, str(tmp_path / names[0]))
    tool = tools.find("icarus")
    monkeypatch.setenv(tools.NO_INSTALL_SETTING, "1")
    monkeypatch.setenv(cache.CACHE_SETTING, str(tmp_path / names[1]))
    assert tools.find("icarus") == tool


def test_a_cache_that_was_moved_keeps_its_tools_if_a_link_is_left(tmp_path, monkeypatch):
    publish(tmp_path / "channel")
    tool = tools.find("icarus")
    monkeypatch.setenv(tools.NO_INSTALL_SETTING, "1")
    (tmp_path / "cache").symlink_to((tmp_path / "cache").rename(tmp_path / "big disk"))
    assert tools.find("icarus") == tool


@pytest.mark.parametrize("setting", ["TMPDIR", "TMP", "TEMP"])
def test_a_tool_runs_though_the_temporary_folder_does_not_exist(setting, tmp_path, monkeypatch):
    needs_folder = '\n[ -d "${TMP:-${TMPDIR:-${TEMP:-/tmp}}}" ] || exit 1\n'
    put_on_path(tmp_path / "first", mock_icarus("12.0").replace("\n", needs_folder, 1))
    monkeypatch.delenv("TMPDIR", raising=False)
    monkeypatch.setenv(setting, str(tmp_path / "gone"))
    monkeypatch.setattr(tempfile, "tempdir", None)
    assert tools.find("icarus").source == "PATH"


def test_an_installed_tool_is_replaced_only_by_one_that_works(tmp_path, capfd):
    publish(tmp_path / "channel")
    program = tools.find("icarus").path
    program.write_text(broken := "#!/bin/sh\necho no libc; exit 1\n")

    shutil.rmtree(tmp_path / "channel")
    with pytest.raises(ToolError, match="could not install"):
        tools.find("icarus")
    assert "does not run:\nno libc" in capfd.readouterr().err
    publish(tmp_path / "channel", "#!/bin/sh\necho still no libc; exit 1\n")
    with pytest.raises(ToolError, match=r"was not kept: .* does not run:\nstill no libc"):
        tools.find("icarus")
    assert program.read_text() == broken

    publish(tmp_path / "channel")
    assert tools.find("icarus").version == "12.0"
    assert not list(tmp_path.glob("cache/tools/*.partial"))


def test_a_tool_in_an_awkward_folder_gets_a_path_that_a_shell_can_take(tmp_path, monkeypatch):
    monkeypatch.setenv(cache.CACHE_SETTING, str(tmp_path / "Zoë's cache"))
    publish(tmp_path / "channel")
    tool = tools.find("icarus")
    assert "12.0" in subprocess.getoutput(f"{tool.path} -V")
    assert tool.path.resolve().is_relative_to(tmp_path / "Zoë's cache")
    tool.prefix.unlink()
    assert tools.find("icarus") == tool
    tool.prefix.unlink()


@pytest.mark.parametrize(
    ("name", "receipt"),
    [
        ("icarus", "installed-29952de78385be22a4a49299"),
        ("verilator", "installed-3c86644b455e735a8d9a4093"),
        ("yosys", "installed-9593b06ffddf095053a1df16"),
    ],
)
def test_the_receipts_of_release_0_1_0_are_still_known(name, receipt):
    assert tools._receipt(name, Path("/cache/tools", name)).name == receipt
