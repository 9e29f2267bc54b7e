"""Put random bugs into the RTL, and count those that the benches find."""

import argparse
from collections.abc import Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path

from veclane.io.atomic import atomic_write
from veclane.toolchain.reporting import reported, run_main

from .campaign import Campaign, Draw, drawn
from .checks import KINDS, all_checks
from .ledger import Ledger
from .score import report
from .sources import design_digest, fresh_seed, tests_digest

_MOST_MUTANTS = 2000
_MOST_SEEDS = 100_000
_LARGEST_SEED = 2**31 - 1
_NOT_FRESH = (
    "This is practice, and meets no goal: the tests may have been written for these mutants."
)


@reported()
def main(arguments: Sequence[str] | None = None) -> int:
    """Returns 0 if a fresh draw meets the goal, and each survivor has a reason."""
    options = _parse(arguments)
    path, text_path = options.output / "ledger.json", options.output / "report.txt"
    ledger = _ledger(options, Ledger.load(path) if path.exists() else None)
    options.output.mkdir(parents=True, exist_ok=True)
    text_path.unlink(missing_ok=True)
    heading = f"The draw of {ledger.count} mutants has the seed {ledger.seed}."
    print(heading)
    _, mutants = drawn(Draw(ledger.count, ledger.seed))

    campaign = Campaign(ledger, path, processes=options.jobs, scheduler=options.scheduler)
    checks = [check for check in all_checks(options.seeds) if check.kind in options.only]
    for line in chain(campaign.run_checks(checks), campaign.prove_survivors()):
        print(line)

    text, passed = report(ledger, mutants)
    is_fresh = ledger.seed == fresh_seed() and ledger.tests == tests_digest()
    text += "" if is_fresh else f"\n{_NOT_FRESH}"
    with atomic_write(text_path) as file:
        file.write(f"{heading}\n\n{text}\n".encode())
    print(f"\n{text}")
    return int(not (passed and is_fresh))


def _ledger(options: argparse.Namespace, saved: Ledger | None) -> Ledger:
    """The saved one, as far as it still holds."""
    new = Ledger(design_digest(), tests_digest(), options.seed or fresh_seed(), options.mutants)
    if options.survivors:
        if not saved or saved.design != new.design:
            raise ValueError(f"--survivors needs a run on this design in {options.output}")
        # Kills by two versions of the tests belong to neither.
        return replace(saved, finished=set(), tests=new.tests if saved.tests == new.tests else "")
    is_same = saved and replace(saved, kills={}, finished=set(), proofs={}) == new
    return saved if saved and is_same else new


def _parse(arguments: Sequence[str] | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog=f"python -m {__package__}", description=__doc__)
    add = parser.add_argument
    add("--mutants", type=int, default=400, metavar="N", help="how many to draw (%(default)s)")
    add("--seed", type=int, help="of a draw for practice; by default, the sources give it")
    add("--seeds", type=int, default=1000, metavar="N", help="of the regression (%(default)s)")
    add("--only", nargs="+", choices=KINDS, default=KINDS, help="run only these kinds of check")
    add("--survivors", action="store_true", help="try the last run's survivors on today's tests")
    add("--jobs", type=int, metavar="J", help="processes, if not one a core")
    add("--scheduler", metavar="ADDRESS", help="run on this Dask cluster")
    folder = {"type": Path, "default": Path("out/mutation"), "metavar": "DIR"}
    add("--output", "-o", help="the folder for the ledger and the report (%(default)s)", **folder)
    options = parser.parse_args(arguments)
    limits = {"mutants": _MOST_MUTANTS, "seed": _LARGEST_SEED, "seeds": _MOST_SEEDS, "jobs": 1024}
    for name, most in limits.items():
        if (value := getattr(options, name)) is not None and not 1 <= value <= most:
            parser.error(f"--{name} must be from 1 to {most}")
    if options.survivors and options.seed:
        parser.error("--survivors takes the last run's draw, and so no --seed")
    return options


if __name__ == "__main__":
    run_main(main)
