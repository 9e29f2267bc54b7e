"""Running a script that was written for Triton on a GPU or an Ascend card."""

import runpy
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from veclane.isa.program import Origin
from veclane.launch import Device, ProgramError, Unsupported

from ..runtime.devices import running_on
from ..runtime.failures import failure, is_reported
from .imports import standing_in


def run_script(file: Path, arguments: Sequence[str], device: Device) -> None:
    """As ``python file arguments``. Raises `ProgramError` if the script fails."""
    path = str(file.absolute())
    try:
        with running_on(device), standing_in(), _as_main(file, arguments):
            runpy.run_path(path, run_name="__main__")
    except SystemExit as exit:
        if exit.code:
            cause = f"exit status {exit.code}" if isinstance(exit.code, int) else exit.code
            raise ProgramError(f"{file} failed: {cause}") from None
    except Exception as error:
        if is_reported(error) or isinstance(error, BrokenPipeError):
            raise
        raise _explained(error, Origin("", path, 1)) from error


def _explained(error: Exception, script: Origin) -> Exception:
    if isinstance(error, SyntaxError) and error.filename:
        origin = Origin("", error.filename, error.lineno or 1)
        return Unsupported.at(origin, f"this is not valid Python: {error.msg}")
    explained = failure(error, script)
    if isinstance(error, ModuleNotFoundError) and error.name == "torch" and explained.origin:
        advice = "install it beside veclane, with pip install torch. The CPU build is enough"
        return Unsupported.at(explained.origin, f"the script needs PyTorch: {advice}")
    return explained


@contextmanager
def _as_main(file: Path, arguments: Sequence[str]) -> Iterator[None]:
    saved = sys.argv, sys.path[:]
    sys.argv = [str(file), *arguments]
    sys.path.insert(0, str(file.resolve().parent))
    try:
        yield
    finally:
        sys.argv, sys.path[:] = saved
