"""Running cocotb tests under Icarus.

cocotb's own runner is not used: it cannot stop its simulator, it takes tools and options from
the environment, and under pytest it exits the process.
"""

import os
import pickle
import signal
import subprocess
import sys
from collections.abc import Mapping
from pathlib import Path
from xml.etree import ElementTree

from cocotb_tools import config as cocotb_config
from find_libpython import find_libpython

from veclane.hdl.symbols import TOP
from veclane.toolchain import process, tools
from veclane.toolchain.disk import scratch

from ...design import Design
from ...errors import SimulationError, ToolError
from ...waves import Recording, waves_kept
from ..job import JOB_FILE, VALUE_FILE, Job, Value
from ..transcript import Transcript
from .compiler import build, compile_design

#: The module whose one test runs the pickled `JOB_FILE`, and pickles its value or its error.
_JOB_MODULE = "veclane.tb.bench.job_runner"
_RESULTS = "results.xml"
_LOG = "cocotb.txt"

#: A user's settings for their own cocotb benches must not reach ours.
_COCOTB_SETTINGS = ("COCOTB_", "GPI_", "PYGPI_", "IVERILOG_DUMPER")


def run(
    job: Job[Value], design: Design, waves: Recording | None, folder: Path, transcript: Transcript
) -> Value:
    """Run a job as a cocotb test of `veclane.tb.bench.Bench`."""
    compiled = build(design, job.config, waves)
    with (folder / JOB_FILE).open("wb") as file:
        pickle.dump(job, file)
    status, log = _simulate(compiled, design, waves, folder, transcript, _JOB_MODULE)
    if not (folder / VALUE_FILE).exists():
        output = process.tail(log)
        raise SimulationError(f"the simulator ended early, with status {status}:\n{output}")
    with (folder / VALUE_FILE).open("rb") as file:
        value = pickle.load(file)
    if isinstance(value, Exception):
        raise value
    return value


def run_tests(
    module: str,
    verilog: Path | Design,
    *,
    settings: Mapping[str, str] | None = None,
    waves: Path | None = None,
) -> int:
    """Run the cocotb tests of an importable module, and return how many were not skipped.

    Raises unless there were some, and none failed. ``settings`` are added to their environment.
    """
    design = verilog if isinstance(verilog, Design) else Design(verilog)
    with scratch() as folder, waves_kept(waves, folder) as recording:
        compiled = compile_design(design, waves=bool(recording))
        transcript = Transcript(design, folder)
        status, log = _simulate(compiled, design, recording, folder, transcript, module, settings)
        if status or not (folder / _RESULTS).exists():
            raise SimulationError(f"{module} did not finish, with status {status}:\n{log}")
        cases = ElementTree.parse(folder / _RESULTS).findall(".//testcase")
        failed = [case for case in cases if {"failure", "error"} & {part.tag for part in case}]
        if failed or not cases:
            raise SimulationError(
                f"{module} ran {len(cases)} tests, and {len(failed)} failed:\n{log}"
            )
    return sum(case.find("skipped") is None for case in cases)


def _simulate(
    compiled: Path,
    design: Design,
    waves: Recording | None,
    folder: Path,
    transcript: Transcript,
    module: str,
    settings: Mapping[str, str] | None = None,
) -> tuple[int, str]:
    """Returns vvp's exit status and its log. ``-l`` tells the Verilog's output from cocotb's."""
    tool = tools.find("icarus")
    environment = {**_environment(tool), "COCOTB_TEST_MODULES": module, **(settings or {})}
    design.write_data_files(folder)
    reader, writer = os.pipe()
    vvp = [tool.path.with_name("vvp"), "-n", "-l", f"/dev/fd/{writer}"]
    vvp += ["-m", cocotb_config.lib_entry("vpi", "icarus")]
    dump = [f"-{waves.suffix[1:]}", *waves.plusargs] if waves else ["-none"]
    with (
        open(reader, errors="replace") as printed,
        open(writer, "wb") as their_end,
        (folder / _LOG).open("wb") as log,
        process.spawn(
            [*vvp, compiled, *dump, *design.plusargs],
            cwd=folder,
            env=environment,
            pass_fds=[writer],
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
        ) as child,
    ):
        their_end.close()
        for line in printed:
            transcript.add(line)
            if transcript.is_past_error:
                # Icarus would go on after $error. Under -n, this makes it call $finish.
                child.send_signal(signal.SIGINT)
                printed.read()
        status = child.wait()
    transcript.require_no_error()
    return status, transcript.for_user((folder / _LOG).read_text(errors="replace"))


def _environment(tool: tools.Tool) -> dict[str, str]:
    inherited = tool.environment()
    libpython = inherited.get("LIBPYTHON_LOC") or find_libpython()
    if libpython is None:
        raise ToolError(
            "cocotb needs Python's shared library, which was not found: install it (on Debian, "
            "the package libpython3-dev), or set LIBPYTHON_LOC to its path"
        )
    return {
        **{key: value for key, value in inherited.items() if not key.startswith(_COCOTB_SETTINGS)},
        **process.python_path(),
        "GPI_USERS": f"{libpython};{cocotb_config.pygpi_entry_point()}",
        "PYGPI_PYTHON_BIN": sys.executable,
        "COCOTB_TOPLEVEL": TOP,
        "COCOTB_RESULTS_FILE": _RESULTS,
        "COCOTB_REWRITE_ASSERTION_FILES": "",
        "COCOTB_ANSI_OUTPUT": "0",
        "OPENBLAS_NUM_THREADS": "1",
    }
