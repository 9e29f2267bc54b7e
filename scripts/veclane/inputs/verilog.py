"""A user's own Verilog of the lane."""

import re
from dataclasses import fields
from pathlib import Path

from veclane.hdl.symbols import TOP
from veclane.isa.config import Config

from .text import as_text, errors_in, open_bytes, read_all

_MOST_CHARACTERS = 1 << 28


def read_verilog(path: Path) -> tuple[bytes, Config | None]:
    """The text as UTF-8, and the configuration that its opening comment states, if any."""
    with errors_in(path), open_bytes(path) as file:
        text = read_all(as_text(file), _MOST_CHARACTERS)
        if not re.search(rf"\bmodule\s+\\?{TOP}\b", text):
            raise ValueError(f"there is no module {TOP}, which must be the top one")
        stated = dict(reversed(re.findall(r"^//\s+(\w+) = (\d+)\s*$", text, re.MULTILINE)))
        names = [field.name for field in fields(Config)]
        if not set(names) <= set(stated):
            return text.encode(), None
        return text.encode(), Config(**{name: int(stated[name]) for name in names})
