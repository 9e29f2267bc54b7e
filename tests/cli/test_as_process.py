"""The command as a process: its signals, its terminal and its standard output."""

import glob
import os
import pty
import signal
import subprocess
import sys
from xml.etree import ElementTree

import pytest

VECLANE = [sys.executable, "-m", "veclane.cli"]
WAITS = "import sys\nprint('loading', flush=True)\nsys.stdin.read()\nraise ValueError('went on')\n"


def loading(tmp_path, *prefix):
    (tmp_path / "waits.py").write_text(WAITS)
    command = [*prefix, *VECLANE, "run", tmp_path / "waits.py"]
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    process = subprocess.Popen(command, text=True, preexec_fn=default_signals, **pipes)
    assert process.stderr.readline() == "loading\n"
    return process


def default_signals():
    """The tests themselves may run in the background, or under nohup."""
    for number in (signal.SIGINT, signal.SIGHUP):
        signal.signal(number, signal.SIG_DFL)


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_is_not_blamed_on_the_kernel_file(tmp_path, stop):
    with loading(tmp_path) as process:
        process.send_signal(stop)
        assert process.stderr.read() == f"error: interrupted by {stop.name}\n"
    assert process.returncode == 128 + stop


def test_nohup_is_respected(tmp_path):
    with loading(tmp_path, "nohup") as process:
        process.send_signal(signal.SIGHUP)
        assert "went on" in process.communicate()[1]


@pytest.mark.slow
def test_a_closed_terminal_stops_a_regression_as_ctrl_c_does(tmp_path):
    (scratch := tmp_path / "scratch").mkdir()
    terminal, its_end = pty.openpty()
    command = [*VECLANE, "regress", "--preset=tiny", "--seed=3", "--seeds=1000000", "-j1", "-oout"]
    with subprocess.Popen(
        command,
        cwd=tmp_path,
        env=os.environ | {"TMPDIR": str(scratch), "TERM": "xterm", "COLUMNS": "200"},
        preexec_fn=lambda: (default_signals(), os.login_tty(its_end)),
    ) as process:
        os.close(its_end)
        shown = b""
        # Until one seed has ended, and the next is being simulated. Unlike Path.glob,
        # glob.glob bears with a folder that is removed while it looks.
        while b"commands" not in shown or not glob.glob("*/*", root_dir=scratch):
            shown = shown[-4096:] + os.read(terminal, 4096)
        os.close(terminal)
    assert process.returncode == 128 + signal.SIGHUP
    assert list(scratch.iterdir()) == []
    suite = ElementTree.parse(tmp_path / "out/junit.xml").find("testsuite")
    assert (suite[0].get("name"), len(suite[0]), suite.get("errors")) == ("seed 3", 0, "1")


@pytest.mark.parametrize("arguments", [["--help"], ["doctor", "--json"]])
def test_a_full_standard_output_is_named(arguments):
    with open("/dev/full", "w") as full:
        done = subprocess.run([*VECLANE, *arguments], stdout=full, stderr=subprocess.PIPE)
    assert done.returncode == 2
    assert done.stderr == b"error: standard output: No space left on device\n"


def test_a_reader_that_has_gone_gets_no_complaint():
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run([*VECLANE, "doctor"], stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (done.returncode, done.stderr) == (128 + signal.SIGPIPE, b"")


def test_a_file_name_that_is_not_text_is_printed_with_escapes(tmp_path):
    settings = {"PYTHONIOENCODING": "utf-8:strict", "VECLANE_CACHE": str(tmp_path / "caf\udce9")}
    done = subprocess.run([*VECLANE, "doctor"], env=os.environ | settings, capture_output=True)
    assert b"caf\\udce9" in done.stdout
