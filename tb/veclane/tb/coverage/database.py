"""What any number of simulations have covered."""

import json
import os
from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import Self

from jinja2 import Template

from veclane.isa.config import Config
from veclane.isa.files import atomic_write

from .points import POINTS
from .sampler import LOG


class Coverage:
    """Empty, until others are merged into it."""

    def __init__(self) -> None:
        self.hits: Counter[str] = Counter()

    @classmethod
    def of(cls, logs: Mapping[str, str], config: Config, verilog: Path) -> Self:
        """What one session covered."""
        coverage = cls()
        if LOG in logs:
            coverage.hits.update(dict(zip(POINTS, map(int, logs[LOG].split()), strict=True)))
        return coverage

    def merge(self, other: "Coverage") -> None:
        self.hits.update(other.hits)

    def save(self, path: str | os.PathLike[str]) -> None:
        with atomic_write(path) as file:
            file.write(json.dumps(self.hits).encode())

    @classmethod
    def open(cls, path: str | os.PathLike[str]) -> Self:
        coverage = cls()
        coverage.hits.update(json.loads(Path(path).read_bytes()))
        return coverage

    def write_html(self, path: str | os.PathLike[str]) -> None:
        page = Template("{% for line in lines %}<p>{{ line }}</p>{% endfor %}", autoescape=True)
        with atomic_write(path) as file:
            file.write(page.render(lines=self.summary() + self.shortfalls()).encode())

    def summary(self) -> list[str]:
        return [f"functional: {len(+self.hits)} of {len(POINTS)} bins"]

    def shortfalls(self) -> list[str]:
        return [f"never hit: {name}" for name in POINTS if not self.hits[name]]
