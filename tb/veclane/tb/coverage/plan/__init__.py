"""The test plan: each rule of the lane, and the cover points or the tests that check it."""

import tomllib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from importlib.resources import files

_PARTS = ("general", "vector", "indexed", "hardware")


@dataclass(frozen=True)
class Rule:
    name: str
    says: str
    points: Sequence[str] = ()
    tests: Sequence[str] = ()
    """For what the lane never sees, or a regression cannot do: ``PATH::FUNCTION[CASE]``."""


@cache
def sections() -> dict[str, list[Rule]]:
    """The rules under each heading."""
    texts = (files(__name__).joinpath(f"{part}.toml").read_text("utf-8") for part in _PARTS)
    return {
        heading: [Rule(name, **rule) for name, rule in section.items()]
        for text in texts
        for heading, section in tomllib.loads(text).items()
    }
