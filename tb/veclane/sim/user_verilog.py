"""A user's own Verilog of the lane."""

import re
from dataclasses import fields
from pathlib import Path

from veclane.hdl.symbols import TOP
from veclane.io.command_line import describe
from veclane.io.text import as_text, errors_in, open_bytes, read_all
from veclane.isa.config import Config

_MOST_CHARACTERS = 1 << 28


def read_verilog(path: Path) -> tuple[bytes, Config | None]:
    """The text as UTF-8 and without a prefix, and the configuration that it states, if any."""
    with errors_in(path), open_bytes(path) as file:
        text = read_all(as_text(file), _MOST_CHARACTERS)
        text = renamed(text, _top_module(text), TOP)
        stated = dict(reversed(re.findall(r"^//\s+(\w+) = (\d+)\s*$", text, re.MULTILINE)))
        names = [field.name for field in fields(Config)]
        if not set(names) <= set(stated):
            return text.encode(), None
        return text.encode(), Config(**{name: int(stated[name]) for name in names})


def renamed(text: str, old: str, new: str) -> str:
    """With ``new`` in each name that starts with ``old``, and likewise for macros, in capitals."""
    if old == new:
        return text
    names = {old: new, old.upper(): new.upper()}
    return re.sub(rf"\b({'|'.join(names)})(?=_|\b)", lambda found: names[found[1]], text)


def _top_module(text: str) -> str:
    tops = re.findall(rf"\bmodule\s+\\?((?:\w+_)?{TOP})(?![\w.$])", text)
    if TOP in tops:
        return TOP
    if not tops:
        raise ValueError(f"there is no module {TOP}, which must be the top one")
    if len(set(tops)) > 1:
        raise ValueError(f"it has several lanes, {' and '.join(tops)}: give a file with one")
    return tops[0]


def config_of_verilog(path: Path, stated: Config | None, chosen: Config | None) -> Config:
    """The one that the file states or that the user chose, which must then agree."""
    if chosen and stated and chosen != stated:
        raise ValueError(f"{path} was generated for {describe(stated)}, not for {describe(chosen)}")
    if not (config := chosen or stated):
        raise ValueError(f"{path} does not say what it was generated for: add --preset or --set")
    return config
