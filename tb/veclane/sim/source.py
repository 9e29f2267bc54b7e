"""Showing the line of the user's code that recorded a command."""

import linecache
import os
import sys

from veclane.io.names import printable
from veclane.isa.program import Origin

_MOST_CHARACTERS = 160
_SOURCE_SUFFIXES = (".py", ".asc", ".cce", ".cpp", ".cxx", ".cc", ".h", ".hpp")


def full_place(origin: Origin) -> str:
    return printable(f"{_cell(origin.file) or origin.file}:{origin.line}")


def _cell(file: str) -> str | None:
    """A notebook's cell has a made-up path, and a name such as ``In[3]`` that its user knows."""
    shell = getattr(sys.modules.get("IPython"), "get_ipython", lambda: None)()
    name_of = getattr(getattr(shell, "compile", None), "format_code_name", None)
    return found[1] if name_of and (found := name_of(file)) else None


def source_text(origin: Origin) -> str:
    """The line, or nothing if it is gone or no longer has the op.

    A kernel file may name any path, so only source files and a notebook's cells are read.
    """
    if origin.file not in linecache.cache and not (
        origin.file.lower().endswith(_SOURCE_SUFFIXES) and os.path.isfile(origin.file)
    ):
        return ""
    linecache.checkcache(origin.file)
    text = linecache.getline(origin.file, origin.line).strip()
    if origin.op.rpartition(".")[2] not in text:
        return ""
    return printable(text[:_MOST_CHARACTERS]) + " ..." * (len(text) > _MOST_CHARACTERS)
