import pytest

from veclane.tb.mutation import score
from veclane.tb.mutation.hunt import Fate
from veclane.tb.mutation.mutants import Mutant


def fates(killed, alive=0, unchanged=0):
    each = [Fate.SEEDS] * killed + [Fate.ALIVE] * alive + [Fate.UNCHANGED] * unchanged
    return {Mutant(n, "unit.part", fate.name, "1: line"): fate for n, fate in enumerate(each, 1)}


@pytest.fixture
def explained(monkeypatch):
    monkeypatch.setattr(score, "equivalent", lambda: {("unit.part", "ALIVE"): "nothing reads it"})


def test_a_survivor_without_a_reason_fails():
    text, passed = score.report(fates(99, alive=1))
    assert not passed
    assert "NOT EXPLAINED" in text


@pytest.mark.parametrize(("killed", "alive", "passed"), [(19, 1, True), (18, 1, False)])
def test_explained_survivors_count_against_the_goal(explained, killed, alive, passed):
    assert score.report(fates(killed, alive))[1] is passed


def test_both_shares_are_given(explained):
    text, passed = score.report(fates(19, alive=1, unchanged=5))
    assert passed
    assert "19 of 20 mutants killed (95.0%; the goal is 95%), which is 76.0% of the 25" in text


def test_no_mutants_meet_no_goal():
    assert not score.report(fates(0, unchanged=3))[1]
