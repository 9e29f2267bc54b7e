"""Write the test plan as Markdown.

In a file that exists, only the tables between its markers are written again.
"""

import argparse
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path

from veclane.io.atomic import atomic_write
from veclane.toolchain.reporting import reported, run_main

from .plan import sections
from .points import all_bins, meanings
from .waivers import WAIVERS

_GENERATED = re.compile(
    r"(<!-- generated: (rules|points|waivers) -->\n).*?(<!-- end -->)", re.DOTALL
)
_NEW_PAGE = "# Test plan\n" + "".join(
    f"\n## {heading}\n\n<!-- generated: {table} -->\n<!-- end -->\n"
    for heading, table in (("Rules", "rules"), ("Cover points", "points"), ("Waivers", "waivers"))
)


@reported()
def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(prog=f"python -m {__package__}.page", description=__doc__)
    parser.add_argument("file", type=Path, metavar="FILE")
    path = parser.parse_args(arguments).file
    page = (path.read_text(encoding="utf-8") if path.exists() else "") or _NEW_PAGE
    if not _GENERATED.search(page):
        raise ValueError(f"{path} exists, and has no <!-- generated: rules --> marker to write at")
    page = _GENERATED.sub(lambda found: f"{found[1]}\n{_tables()[found[2]]}\n\n{found[3]}", page)
    with atomic_write(path) as file:
        file.write(page.encode())


def _tables() -> dict[str, str]:
    parts, counts = [], Counter(point for point, _ in all_bins())
    for heading, rules in sections().items():
        rows = [(r.name, r.says, ", ".join(f"`{n}`" for n in (*r.points, *r.tests))) for r in rules]
        parts += [f"### {heading}", _table(("Rule", "Says", "Cover points and tests"), rows)]
    points = [(f"`{name}`", meaning, counts[name]) for name, meaning in meanings().items()]
    total = ("All", "", f"{counts.total():,}")
    return {
        "rules": "\n\n".join(parts),
        "points": _table(("Cover point", "Has a bin for each", "Bins"), [*points, total]),
        "waivers": _table(("Waiver", "Reason"), [(w.name, w.reason) for w in WAIVERS]),
    }


def _table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    first, *rest = (f"| {' | '.join(map(str, row))} |" for row in (header, *rows))
    return "\n".join([first, "|" + "---|" * len(header), *rest])


if __name__ == "__main__":
    run_main(main)
