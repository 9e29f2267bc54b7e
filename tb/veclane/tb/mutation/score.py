"""What a campaign's findings add up to."""

import re
import tomllib
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from .checks import KINDS
from .ledger import Ledger
from .mutants import Mutant

GOAL_PERCENT = 95
LEAST_MUTANTS = 300

_REASONS = Path(__file__).with_name("survivors.toml")


def reason(mutant: Mutant) -> str | None:
    """Why no check can kill it, if that is known."""
    for known in tomllib.loads(_REASONS.read_text(encoding="utf-8"))["survivor"]:
        is_there = known["block"] == mutant.block and known["line"] in mutant.source
        if is_there and re.search(known["change"], mutant.change):
            return " ".join(known["why"].split())
    return None


def report(ledger: Ledger, mutants: Sequence[Mutant]) -> tuple[str, bool]:
    """The text, and whether the goal is met with a reason for each survivor.

    A survivor counts against the goal even when it has a reason.
    """
    real = [mutant for mutant in mutants if not ledger.proofs.get(mutant.number)]
    killed = [mutant for mutant in real if mutant.number in ledger.kills]
    reasons = {mutant: reason(mutant) for mutant in real if mutant not in killed}

    killed_in = _by_block(killed)
    lines = [
        f"{block:18} {killed_in[block]:3} of {count:3} killed"
        for block, count in _by_block(real).most_common()
    ]
    for mutant, why in reasons.items():
        lines += ["", f"{mutant.number} {mutant.block}: {mutant.change}", f"  line {mutant.source}"]
        lines.append(f"  {why or 'NO REASON IS KNOWN'}")
    kinds = Counter(kill.kind for kill in ledger.kills.values())
    lines += ["", *(f"{kinds[kind]:4} killed by {kind}" for kind in KINDS)]
    lines.append(f"{len(mutants) - len(real):4} proved equivalent")
    lines += [f"{len(reasons):4} alive, {sum(map(bool, reasons.values()))} with a reason", ""]

    by_default = sum(kill.in_default_run for kill in ledger.kills.values())
    for checks, count in ("The default run", by_default), ("The sign-off", len(killed)):
        lines.append(
            f"{checks} kills {count} of {len(real)} mutants ({count / max(len(real), 1):.1%}), "
            f"which is {count / len(mutants):.1%} of the {len(mutants)} drawn."
        )
    lines.append(f"The sign-off's goal is {GOAL_PERCENT}% of {LEAST_MUTANTS} or more.")
    meets_goal = len(real) >= LEAST_MUTANTS and 100 * len(killed) >= GOAL_PERCENT * len(real)
    return "\n".join(lines), meets_goal and all(reasons.values())


def _by_block(mutants: list[Mutant]) -> Counter[str]:
    return Counter(mutant.block.partition(".")[0] for mutant in mutants)
