"""The test plan: each rule of the reference, and the cover points or tests that answer for it."""

import tomllib
from dataclasses import dataclass
from functools import cache
from importlib.resources import files

_PARTS = ("general", "vector", "indexed", "hardware")


@dataclass(frozen=True)
class Rule:
    name: str
    says: str
    page: str
    """The page under ``docs`` that states the rule."""
    quotes: tuple[str, ...]
    """A few words of each sentence, or row of a table, that it stands for."""
    points: tuple[str, ...] = ()
    tests: tuple[str, ...] = ()
    """For what the lane never sees, or a regression cannot do: ``PATH::FUNCTION[CASE]``."""


@cache
def sections() -> dict[str, list[Rule]]:
    """The rules under each heading."""
    found = {}
    for part in _PARTS:
        text = files(__name__).joinpath(f"{part}.toml").read_text(encoding="utf-8")
        for heading, section in tomllib.loads(text).items():
            page = section.pop("page")
            found[heading] = [
                Rule(
                    name,
                    rule["says"],
                    rule.get("page", page),
                    *(tuple(rule.get(key, ())) for key in ("quotes", "points", "tests")),
                )
                for name, rule in section.items()
            ]
    return found


def rules() -> list[Rule]:
    return [rule for section in sections().values() for rule in section]
