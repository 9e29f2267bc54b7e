"""A kernel from a file that `Kernel.save` wrote, or from a Python file that defines ``kernel``."""

import runpy
import sys
import traceback
from contextlib import chdir, redirect_stdout
from pathlib import Path
from typing import Any

from .kernel import Kernel

_VARIABLE = "kernel"


def read_kernel(path: Path) -> tuple[Kernel, dict[str, Any]]:
    """The kernel, and the variables of its Python file. Only a ``.py`` file is run as code."""
    if path.suffix.lower() != ".py":
        return Kernel.open(path), {}
    path.open("rb").close()
    variables = _execute(path)
    kernel = variables.get(_VARIABLE)
    if isinstance(kernel, Kernel):
        return kernel, variables
    if _VARIABLE in variables:
        raise ValueError(f"{path}: '{_VARIABLE}' must be a Kernel, not {type(kernel).__name__}")
    others = [name for name, value in variables.items() if isinstance(value, Kernel)]
    hint = " at its top level, outside any test of __name__"
    if others:
        hint = f": add the line '{_VARIABLE} = {others[0]}'"
    raise ValueError(f"{path} does not define '{_VARIABLE}'{hint}")


def _execute(path: Path) -> dict[str, Any]:
    """Run it as Python would, but not as ``__main__``. What it prints goes to standard error."""
    saved = sys.argv, sys.path[:]
    sys.argv = [str(path)]
    sys.path.insert(0, str(path.resolve().parent))
    try:
        # If it changes folder, the command's other paths still mean what the user typed.
        with redirect_stdout(sys.stderr), chdir(Path.cwd()):
            return runpy.run_path(str(path), run_name="__veclane__")
    except (Exception, SystemExit) as error:
        raise ValueError(_locate(error, path)) from None
    finally:
        sys.argv, sys.path[:] = saved


def _locate(error: BaseException, path: Path) -> str:
    """The error, with the last line of the user's file that led to it."""
    if isinstance(error, SyntaxError) and error.lineno:
        place, cause, source = f"{error.filename}:{error.lineno}", error.msg, error.text
    else:
        frames = [f for f in traceback.extract_tb(error.__traceback__) if f.filename == str(path)]
        place = f"{path}:{frames[-1].lineno}" if frames else str(path)
        cause, source = str(error), frames[-1].line if frames else None
    message = f"{place}: {type(error).__name__}: {cause}"
    return f"{message}\n    {source.strip()}" if source else message
