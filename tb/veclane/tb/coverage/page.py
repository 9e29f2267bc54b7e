"""Write the test plan as Markdown.

In a file that exists, only the tables between its markers are written again.
"""

import argparse
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path

from veclane.io.atomic import atomic_write

from .plan import Rule, sections
from .points import all_bins, meanings
from .waivers import WAIVERS

_GENERATED = re.compile(
    r"(<!-- generated: (rules|points|waivers) -->\n).*?(<!-- end -->)", re.DOTALL
)
_NEW_PAGE = "# Test plan\n" + "".join(
    f"\n## {heading}\n\n<!-- generated: {table} -->\n<!-- end -->\n"
    for heading, table in (("Rules", "rules"), ("Cover points", "points"), ("Waivers", "waivers"))
)


def write_plan(path: Path) -> None:
    page = (path.read_text(encoding="utf-8") if path.exists() else "") or _NEW_PAGE
    if not _GENERATED.search(page):
        raise ValueError(f"{path} exists, and has no <!-- generated: rules --> marker to write at")
    tables = {"rules": _rules, "points": _points, "waivers": _waivers}
    page = _GENERATED.sub(lambda found: f"{found[1]}\n{tables[found[2]]()}\n\n{found[3]}", page)
    with atomic_write(path) as file:
        file.write(page.encode())


def _rules() -> str:
    header = "Rule", "Says", "Cover points and tests"
    return "\n\n".join(
        f"### {heading}\n\n{_table(header, map(_rule, rules))}"
        for heading, rules in sections().items()
    )


def _rule(rule: Rule) -> Sequence[str]:
    return rule.name, rule.says, ", ".join(f"`{name}`" for name in (*rule.points, *rule.tests))


def _points() -> str:
    counts = Counter(point for point, _ in all_bins())
    rows = [(f"`{name}`", meaning, counts[name]) for name, meaning in meanings().items()]
    return _table(
        ("Cover point", "Has a bin for each", "Bins"), [*rows, ("All", "", f"{counts.total():,}")]
    )


def _waivers() -> str:
    return _table(("Waiver", "Reason"), [(waiver.name, waiver.reason) for waiver in WAIVERS])


def _table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    first, *rest = (f"| {' | '.join(map(str, row))} |" for row in (header, *rows))
    return "\n".join([first, "|" + "---|" * len(header), *rest])


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(prog=f"python -m {__package__}.page", description=__doc__)
    parser.add_argument("file", type=Path, metavar="FILE")
    try:
        write_plan(parser.parse_args(arguments).file)
    except (OSError, ValueError) as error:
        parser.exit(2, f"{parser.prog}: error: {error}\n")


if __name__ == "__main__":
    main()
