import pytest

from veclane.tb.mutation import score
from veclane.tb.mutation.ledger import Kill, Ledger
from veclane.tb.mutation.mutants import Mutant


def report(killed, alive=0, equivalent=0, by_counters=0):
    count = killed + alive + equivalent
    ledger = Ledger("design", "tests", 1, count)
    for n in range(1, killed + 1):
        by_default = n > by_counters
        ledger.kills[n] = Kill("a check", "seeds" if by_default else "counters", by_default, "")
    ledger.proofs = {n: n > killed + alive for n in ledger.living()}
    return score.report(ledger, [Mutant(n, "unit.part", "", "") for n in range(1, count + 1)])


@pytest.fixture
def explained(monkeypatch):
    monkeypatch.setattr(score, "reason", lambda _: "nothing reads it")


def test_a_survivor_without_a_reason_fails():
    text, passed = report(299, alive=1)
    assert not passed
    assert "NO REASON IS KNOWN" in text


@pytest.mark.parametrize(("killed", "alive", "passed"), [(285, 15, True), (284, 16, False)])
def test_survivors_with_reasons_count_against_the_goal(explained, killed, alive, passed):
    assert report(killed, alive)[1] is passed


def test_both_runs_have_both_shares(explained):
    text, passed = report(285, alive=15, equivalent=75, by_counters=15)
    assert passed
    assert "The sign-off kills 285 of 300 mutants (95.0%), which is 76.0% of the 375" in text
    assert "The default run kills 270 of 300 mutants (90.0%), which is 72.0% of the 375" in text
    assert "15 killed by counters" in text


@pytest.mark.parametrize("killed", [0, 299])
def test_too_few_real_mutants_meet_no_goal(killed):
    assert not report(killed, equivalent=50)[1]
