"""Importing a user's own bench."""

from importlib import import_module
from types import ModuleType


def import_own(name: str) -> ModuleType:
    """Raises `ValueError`, with the cause, whatever the module's code does wrong."""
    if "/" in name or name.endswith(".py"):
        raise ValueError(f"{name} is a path: give the name of a module on PYTHONPATH")
    try:
        return import_module(name)
    except Exception as error:
        raise ValueError(f"cannot import {name}: {type(error).__name__}: {error}") from error
