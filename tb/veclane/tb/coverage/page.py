"""The tables of ``docs/testplan.md``. Run this module with that page's path to write them again."""

import re
import sys
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path

from veclane.io.atomic import atomic_write

from .plan import Rule, sections
from .points import all_bins, meanings
from .waivers import WAIVERS

_GENERATED = re.compile(r"(<!-- generated: (\w+) -->\n).*?(<!-- end -->)", re.DOTALL)


def updated(page: str) -> str:
    """``page`` with the text between each pair of markers written afresh."""
    parts = {"rules": _rules, "points": _points, "waivers": _waivers}
    return _GENERATED.sub(lambda found: f"{found[1]}\n{parts[found[2]]()}\n\n{found[3]}", page)


def _rules() -> str:
    return "\n\n".join(
        f"### {heading}\n\nFrom [{rules[0].page}]({rules[0].page}).\n\n"
        + _table(("Rule", "Says", "Cover points and tests"), map(_rule, rules))
        for heading, rules in sections().items()
    )


def _rule(rule: Rule) -> Sequence[str]:
    tests = [f"[`{name}`](../{path})" for path, name in (test.split("::") for test in rule.tests)]
    return rule.name, rule.says, ", ".join([*(f"`{point}`" for point in rule.points), *tests])


def _points() -> str:
    counts = Counter(point for point, _ in all_bins())
    rows = [(f"`{name}`", meaning, counts[name]) for name, meaning in meanings().items()]
    return _table(
        ("Point", "Has a bin for each", "Bins"), [*rows, ("All", "", f"{counts.total():,}")]
    )


def _waivers() -> str:
    return _table(("Waiver", "Reason"), [(waiver.name, waiver.reason) for waiver in WAIVERS])


def _table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    first, *rest = (f"| {' | '.join(map(str, row))} |" for row in (header, *rows))
    return "\n".join([first, "|" + "---|" * len(header), *rest])


if __name__ == "__main__":
    [path] = map(Path, sys.argv[1:])
    text = updated(path.read_text(encoding="utf-8"))
    with atomic_write(path) as file:
        file.write(text.encode())
