"""Put random bugs into the RTL, one at a time, and count those that the benches find."""

import argparse
from collections.abc import Sequence

from veclane.jobs import JobError, run_jobs
from veclane.toolchain.reporting import BAD_INPUT, CHECK_FAILED, fail, reported, run_main

from .campaign import Campaign, Outcome, fresh_seed, run_mutant
from .circuits import is_same_circuit
from .mutants import Mutant
from .score import report

_CONTROLS = 5


@reported()
def main(arguments: Sequence[str] | None = None) -> int:
    """Returns 0 if the goal is met and each survivor is known to be equivalent."""
    parser = argparse.ArgumentParser(prog=f"python -m {__package__}", description=__doc__)
    parser.add_argument("--mutants", type=int, default=330, metavar="N", help="how many to draw")
    parser.add_argument("--seed", type=int, default=fresh_seed(), help="of the draw")
    parser.add_argument("--seeds", type=int, default=200, metavar="N", help="of the regression")
    parser.add_argument("--jobs", type=int, metavar="J", help="processes, if not one a core")
    parser.add_argument("--scheduler", metavar="ADDRESS", help="run on this Dask cluster")
    options = parser.parse_args(arguments)
    if not 1 <= options.mutants <= 10_000:
        parser.error("--mutants must be from 1 to 10000")
    if min(options.seed, options.seeds, 1 if options.jobs is None else options.jobs) < 1:
        parser.error("--seed, --seeds and --jobs must be at least 1")

    campaign = Campaign(options.mutants, options.seed, options.seeds)
    verilog, mutants = campaign.drawn()
    print(f"The draw has the seed {options.seed}.")
    outcomes: dict[Mutant, Outcome] = {}
    where = {"processes": options.jobs, "scheduler": options.scheduler}
    for mutant, outcome in run_jobs(run_mutant, campaign, [None, *mutants], **where):
        if isinstance(outcome, JobError):
            what = f"mutant {mutant.number}" if mutant else "the lane"
            fail(f"{what} could not be run: {outcome.message}", BAD_INPUT)
        if mutant:
            outcomes[mutant] = outcome
            print(f"{mutant.number:4} {mutant.block}: {mutant.change}: {outcome.value}")
        elif outcome.is_killed:
            fail(f"with no mutant, the lane is {outcome.value}: no kill counts", CHECK_FAILED)
    # What a bench kills cannot be the same circuit, so this holds ABC's verdicts to the benches'.
    for mutant in [mutant for mutant in mutants if outcomes[mutant].is_killed][:_CONTROLS]:
        if is_same_circuit(verilog, mutant.number):
            fail(f"mutant {mutant.number} was killed, yet ABC finds no change in it", CHECK_FAILED)
    text, passed = report({mutant: outcomes[mutant] for mutant in mutants})
    print(f"\n{text}")
    return int(not passed)


if __name__ == "__main__":
    run_main(main)
