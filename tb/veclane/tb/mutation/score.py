"""What the mutants' outcomes add up to."""

from collections import Counter
from collections.abc import Mapping

from .campaign import Outcome
from .mutants import Mutant, explanation

GOAL_PERCENT = 95
LEAST_MUTANTS = 300


def report(outcomes: Mapping[Mutant, Outcome]) -> tuple[str, bool]:
    """The text, and whether the goal is met with each survivor explained.

    A survivor counts against the goal even when it is explained.
    """
    real = [mutant for mutant, outcome in outcomes.items() if outcome is not Outcome.UNCHANGED]
    killed = [mutant for mutant in real if outcomes[mutant].is_killed]
    reasons = {mutant: explanation(mutant) for mutant in real if mutant not in killed}

    killed_in = _by_block(killed)
    lines = [
        f"{block:18} {killed_in[block]:3} of {count:3} killed"
        for block, count in _by_block(real).most_common()
    ]
    for mutant, reason in reasons.items():
        lines += ["", f"{mutant.number} {mutant.block}: {mutant.change}", f"  line {mutant.source}"]
        lines.append(f"  equivalent: {reason}" if reason else "  NOT EXPLAINED")
    counts = Counter(outcomes.values())
    lines += ["", *(f"{counts[outcome]:4} {outcome.value}" for outcome in Outcome), ""]
    lines.append(
        f"{len(killed)} of {len(real)} mutants killed ({len(killed) / max(len(real), 1):.1%}; the "
        f"goal is {GOAL_PERCENT}% of {LEAST_MUTANTS} or more), which is "
        f"{len(killed) / len(outcomes):.1%} of the {len(outcomes)} draws. "
        f"{sum(map(bool, reasons.values()))} of {len(reasons)} survivors are explained."
    )
    meets_goal = len(real) >= LEAST_MUTANTS and 100 * len(killed) >= GOAL_PERCENT * len(real)
    return "\n".join(lines), meets_goal and all(reasons.values())


def _by_block(mutants: list[Mutant]) -> Counter[str]:
    return Counter(mutant.block.partition(".")[0] for mutant in mutants)
