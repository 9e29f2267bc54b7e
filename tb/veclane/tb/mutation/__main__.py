"""Put random bugs into the RTL, one at a time, and count those that the benches find."""

import argparse
import sys
from collections import Counter
from collections.abc import Sequence

from veclane.sim.design import verilog_file

from ..jobs import JobError, run_jobs
from .hunt import CONFIG, Hunt, killer
from .mutants import Mutant, draw_mutants
from .survivors import EQUIVALENT

GOAL_PERCENT = 95


def main(arguments: Sequence[str] | None = None) -> int:
    """Returns 0 if the goal is met and each survivor is known to be equivalent."""
    parser = argparse.ArgumentParser(prog=f"python -m {__package__}", description=__doc__)
    parser.add_argument("--mutants", type=int, default=200, metavar="N", help="how many to draw")
    parser.add_argument("--seed", type=int, default=1, metavar="S", help="of the draw")
    parser.add_argument("--seeds", type=int, default=200, metavar="N", help="of the regression")
    parser.add_argument("--jobs", type=int, metavar="J", help="processes, if not one a core")
    options = parser.parse_args(arguments)
    if not 1 <= options.mutants <= 10_000:
        parser.error("--mutants must be from 1 to 10000")

    verilog, mutants = draw_mutants(verilog_file(CONFIG), options.mutants, options.seed)
    control = Mutant(0, "no block", "no change", "")
    by_plusarg = {mutant.plusarg: mutant for mutant in (control, *mutants)}
    killers: dict[Mutant, str | None] = {}
    hunt = Hunt(verilog, options.seeds)
    for plusarg, bench in run_jobs(killer, hunt, by_plusarg, processes=options.jobs):
        mutant = by_plusarg[plusarg]
        if isinstance(bench, JobError):
            parser.exit(2, f"mutant {mutant.number} could not be run: {bench.message}\n")
        if mutant is control and bench:
            parser.exit(1, f"{bench} fails with no mutant switched on, so a kill means nothing\n")
        killers[mutant] = bench
        print(f"{mutant.number:4} {mutant.block}: {mutant.change}: {bench or 'alive'}", flush=True)
    return _report(mutants, killers)


def _report(mutants: list[Mutant], killers: dict[Mutant, str | None]) -> int:
    drawn = Counter(mutant.block.partition(".")[0] for mutant in mutants)
    survivors = [mutant for mutant in mutants if not killers[mutant]]
    alive = Counter(mutant.block.partition(".")[0] for mutant in survivors)
    print()
    for block, count in drawn.most_common():
        print(f"{block:18} {count - alive[block]:3} of {count:3} killed")
    reasons = [EQUIVALENT.get((mutant.block, mutant.change)) for mutant in survivors]
    for mutant, reason in zip(survivors, reasons, strict=True):
        print(f"\n{mutant.number} {mutant.block}: {mutant.change}\n  line {mutant.source}")
        print(f"  equivalent: {reason}" if reason else "  NOT EXPLAINED")
    killed = len(mutants) - len(survivors)
    print(
        f"\n{killed} of {len(mutants)} mutants killed ({killed / len(mutants):.1%}; the goal is "
        f"{GOAL_PERCENT}%). Of the others, {len(reasons) - reasons.count(None)} are equivalent."
    )
    return int(100 * killed < GOAL_PERCENT * len(mutants) or None in reasons)


if __name__ == "__main__":
    sys.exit(main())
