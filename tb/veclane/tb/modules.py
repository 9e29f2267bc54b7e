"""Importing a user's own bench."""

import sys
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from types import ModuleType


def import_own(name: str) -> ModuleType:
    """A module on the path, or a ``.py`` file. Raises `ValueError` whatever its code does wrong."""
    module = _add_to_path(Path(name)) if "/" in name or name.endswith(".py") else name
    try:
        return import_module(module)
    except Exception as error:
        raise ValueError(f"cannot import {name}: {type(error).__name__}: {error}") from error


def _add_to_path(file: Path) -> str:
    """The simulator imports the file by its stem, from this process's path."""
    path = file.resolve()
    if file.suffix != ".py" or not path.is_file():
        raise ValueError(f"{file} is not a Python file")
    if str(path.parent) not in sys.path:
        sys.path.append(str(path.parent))
    spec = None if "." in path.stem else find_spec(path.stem)
    if spec is None or Path(spec.origin or "").resolve() != path:
        raise ValueError(f"{file} cannot be imported as {path.stem!r}: give it another name")
    return path.stem
