"""What a campaign has found so far. It is saved as it grows, so that a stopped one resumes."""

import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

from veclane.io.atomic import atomic_write


@dataclass(frozen=True)
class Kill:
    """The first check that failed with only this mutant switched on."""

    check: str
    kind: str
    in_default_run: bool
    message: str


@dataclass
class Ledger:
    """Mutants go by their numbers."""

    design: str
    """A digest of the lane that the mutants were drawn from."""
    tests: str
    """A digest of the sources of the checks."""
    seed: int
    count: int
    kills: dict[int, Kill] = field(default_factory=dict)
    finished: set[str] = field(default_factory=set)
    """The checks that all living mutants have passed."""
    proofs: dict[int, bool] = field(default_factory=dict)
    """Of each mutant that ABC was given, whether it was proved equivalent."""

    @classmethod
    def load(cls, path: Path) -> Self:
        try:
            saved = json.loads(path.read_bytes())
            saved["kills"] = {int(n): Kill(**kill) for n, kill in saved["kills"].items()}
            saved["proofs"] = {int(n): proved for n, proved in saved["proofs"].items()}
            return cls(**saved | {"finished": set(saved["finished"])})
        except (ValueError, TypeError, KeyError, AttributeError):
            raise ValueError(f"{path} is not the record of a campaign: remove it") from None

    def save(self, path: Path) -> None:
        kills = {number: vars(kill) for number, kill in self.kills.items()}
        saved = vars(self) | {"kills": kills, "finished": sorted(self.finished)}
        with atomic_write(path) as file:
            file.write(json.dumps(saved, indent=1).encode())

    def living(self, *, in_default_run: bool = False) -> list[int]:
        """Those that no check has killed, or none of the default run."""
        killed = {n for n, kill in self.kills.items() if kill.in_default_run >= in_default_run}
        return [number for number in range(1, self.count + 1) if number not in killed]
