"""The name of one build, from which its modules, macros, files and C names all derive."""

import re

from veclane.hdl.symbols import TOP

_PREFIX = re.compile(r"[A-Za-z][A-Za-z0-9]*(_[A-Za-z0-9]+)*_?")
_LONGEST_PREFIX = 32


def top_name(prefix: str) -> str:
    """Both ``npu`` and ``npu_`` give ``npu_veclane``. An empty prefix gives ``veclane``."""
    if not prefix:
        return TOP
    if len(prefix) > _LONGEST_PREFIX or not _PREFIX.fullmatch(prefix):
        raise ValueError(
            f"the prefix {prefix!r} cannot start a name in both Verilog and C: begin with a "
            f"letter, and use up to {_LONGEST_PREFIX} ASCII letters, digits and single underscores"
        )
    return f"{prefix.removesuffix('_')}_{TOP}"
