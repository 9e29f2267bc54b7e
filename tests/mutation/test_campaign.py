"""The command, on checks whose verdicts the tests choose."""

from dataclasses import dataclass, field
from pathlib import Path

import pytest

from veclane.jobs.job import attempt
from veclane.tb.mutation import __main__ as command
from veclane.tb.mutation import campaign, score
from veclane.tb.mutation.ledger import Ledger
from veclane.tb.mutation.mutants import Mutant, plusargs

COUNT = 24
ALL = range(1, COUNT + 1)


@dataclass(eq=False)
class Check:
    """It fails with any one of its victims, and with no mutant if 0 is one."""

    name: str
    victims: range
    kind: str = "seeds"
    in_default_run: bool = True
    message: str = "wrong"
    runs: list = field(default_factory=list)

    def __str__(self):
        return self.name

    def failure(self, design):
        self.runs.append(design.plusargs)
        fails = 0 in self.victims or set(plusargs(self.victims)) & set(design.plusargs)
        return self.message if fails else None


@pytest.fixture
def run(monkeypatch, tmp_path, capsys):
    """Returns the exit status, and what was printed."""

    def in_this_process(function, shared, jobs, **_):
        return ((job, attempt(function, shared, job)) for job in jobs)

    draw = Path(), [Mutant(n, "unit", "", "") for n in ALL]
    for module in campaign, command:
        monkeypatch.setattr(module, "drawn", lambda _: draw)
    monkeypatch.setattr(campaign, "run_jobs", in_this_process)
    monkeypatch.setattr(score, "LEAST_MUTANTS", 20)
    monkeypatch.setattr(score, "reason", lambda _: "a reason")

    def call(checks, *options, tests="tests", design="design", equivalent=()):
        monkeypatch.setattr(campaign, "is_equivalent", lambda _, m: m.number in equivalent)
        monkeypatch.setattr(command, "all_checks", lambda _: checks)
        monkeypatch.setattr(command, "design_digest", lambda: design)
        monkeypatch.setattr(command, "tests_digest", lambda: tests)
        monkeypatch.setattr(command, "fresh_seed", lambda: len(tests))
        try:
            status = command.main([f"--mutants={COUNT}", f"--output={tmp_path}", *options])
        except SystemExit as exit:
            status = exit.code
        return status, "".join(capsys.readouterr())

    return call


@pytest.mark.parametrize("guilty", [set(), {0}, {63}, {5, 6, 40}, set(range(64))])
def test_halving_finds_each_mutant_that_fails_alone(guilty):
    runs = []

    def failure(group):
        runs.append(group)
        return "wrong" if guilty & set(group) else None

    assert campaign.culprits(range(64), failure) == dict.fromkeys(guilty, "wrong")
    assert len(runs) <= 1 + 12 * len(guilty)


def test_two_mutants_that_fail_only_together_are_not_killed():
    def failure(group):
        return "wrong" if {10, 11} <= set(group) or 50 in group else None

    assert campaign.culprits(range(64), failure) == {50: "wrong"}


def test_a_fresh_draw_is_scored_and_its_report_kept(run, tmp_path):
    checks = [Check("a", ALL[:20]), Check("b", ALL[:21], "counters", in_default_run=False)]
    status, text = run(checks, equivalent=ALL[22:])
    assert status == 0
    assert "The default run kills 20 of 22" in text
    assert "The sign-off kills 21 of 22" in (tmp_path / "report.txt").read_text()


def test_a_chosen_seed_meets_no_goal(run):
    status, text = run([Check("a", ALL)], "--seed=77")
    assert (status, "This is practice" in text) == (1, True)


def test_a_stopped_run_resumes_but_only_on_the_same_sources(run):
    first = Check("a", ALL[:10])
    status, text = run([first, Check("b", ALL, message="the simulator ended with status -9")])
    assert (status, "cannot go on" in text) == (1, True)
    first.runs.clear()
    assert "kills 24 of 24" in run([first, Check("b", ALL)])[1]
    assert not first.runs
    assert "kills 10 of 24" in run([first], design="another")[1]
    assert "kills 5 of 24" in run([Check("a", ALL[:5])], design="another", tests="TESTS")[1]


def test_survivors_alone_meet_better_tests_for_practice(run, tmp_path):
    assert run([], "--survivors")[0] == 2
    run([Check("a", ALL[:20])])
    better = Check("a", ALL)
    status, text = run([better], "--survivors", tests="better tests")
    assert (status, "kills 24 of 24" in text, "This is practice" in text) == (1, True, True)
    assert set().union(*better.runs) == set(plusargs(ALL[20:]))
    assert "kills 20 of 24" in run([Check("a", ALL[:20])])[1]


def test_the_default_run_also_meets_what_another_check_killed_before(run):
    checks = [Check("a", ALL[:20]), Check("b", ALL, "counters", in_default_run=False)]
    assert "The default run kills 0 of" in run(checks, "--only", "counters")[1]
    assert "The default run kills 20 of" in run(checks)[1]


def test_a_check_that_the_unchanged_lane_fails_kills_nothing(run, tmp_path):
    status, text = run([Check("a", ALL[:9]), Check("b", range(1))])
    assert (status, "b fails with no mutant" in text) == (1, True)
    assert len(Ledger.load(tmp_path / "ledger.json").kills) == 9


def test_a_prover_that_proves_anything_is_caught(run):
    for _ in "first", "resumed":
        status, text = run([Check("a", ALL[:20])], equivalent=ALL)
        assert (status, "yet ABC finds no change" in text) == (1, True)


@pytest.mark.parametrize("text", ["", "[]", '{"kills": 3}'])
def test_a_damaged_ledger_is_named(run, tmp_path, text):
    (tmp_path / "ledger.json").write_text(text)
    status, text = run([])
    assert (status, "ledger.json is not the record of a campaign" in text) == (2, True)
