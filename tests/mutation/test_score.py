import pytest

from veclane.tb.mutation import score
from veclane.tb.mutation.campaign import Outcome
from veclane.tb.mutation.mutants import Mutant


def outcomes(killed, alive=0, unchanged=0):
    each = [Outcome.SEEDS] * killed + [Outcome.ALIVE] * alive + [Outcome.UNCHANGED] * unchanged
    return {
        Mutant(n, "unit.part", outcome.name, "1: line"): outcome
        for n, outcome in enumerate(each, 1)
    }


@pytest.fixture
def explained(monkeypatch):
    monkeypatch.setattr(score, "explanation", lambda _: "nothing reads it")


def test_a_survivor_without_a_reason_fails():
    text, passed = score.report(outcomes(299, alive=1))
    assert not passed
    assert "NOT EXPLAINED" in text


@pytest.mark.parametrize(("killed", "alive", "passed"), [(285, 15, True), (284, 16, False)])
def test_explained_survivors_count_against_the_goal(explained, killed, alive, passed):
    assert score.report(outcomes(killed, alive))[1] is passed


def test_both_shares_are_given(explained):
    text, passed = score.report(outcomes(285, alive=15, unchanged=75))
    assert passed
    assert "285 of 300 mutants killed (95.0%" in text
    assert "76.0% of the 375 draws" in text


@pytest.mark.parametrize("killed", [0, 299])
def test_too_few_real_mutants_meet_no_goal(killed):
    assert not score.report(outcomes(killed, unchanged=50))[1]
