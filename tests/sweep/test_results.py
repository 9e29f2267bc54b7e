"""Ranking results, and the files that hold them."""

import json
import re
from dataclasses import asdict, replace
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from veclane.io.options import read_config
from veclane.sweep.pareto import rank
from veclane.sweep.results import Design, Results, Row
from veclane.sweep.summary import Summary

BOTH = [("a", ""), ("b", "")]


def stored(results):
    (path := Path("stored.json")).write_bytes(results.encode())
    return path


def front(standings):
    return [standing.design for standing in standings if standing.on_front]


def test_each_memory_has_its_own_front_by_the_geometric_mean(invented):
    near, far = rank(invented(), BOTH)
    assert [standing.rate for standing in near] == pytest.approx([5, 2, 2, 1])
    assert (front(near), front(far)) == ([3, 1, 0], [2, 0])
    assert near[1].shares["working"] == pytest.approx((10 / 25 + 10 / 100) / 2)


def test_a_routed_sweep_ranks_by_time_and_only_what_has_a_frequency(invented):
    near, _ = rank(invented(synth="route"), BOTH)
    assert front(near) == [2, 1, 0]
    assert near[0].throughput == pytest.approx(600)


def test_a_design_that_missed_a_workload_is_not_ranked(invented):
    results = invented()
    results.rows[-3] = replace(results.rows[-3], status="failed", counters={})
    assert front(rank(results, BOTH)[0]) == [1, 0]


def test_a_design_that_was_not_yet_synthesized_is_not_ranked(invented):
    results = invented()
    results.designs[3] = replace(results.designs[3], status="interrupted", area={})
    assert front(rank(results, BOTH)[0]) == [1, 0]


def test_a_workload_whose_size_depends_on_the_design_is_named(invented):
    results = invented()
    assert Summary(results, {}).notes() == ["about a"]
    results.rows[1] = replace(results.rows[1], elements=50)
    assert Summary(results, {}).notes()[0].endswith("weighs more: b")


def test_the_recommendation_says_if_its_design_is_too_large_for_the_device(invented):
    results = invented()
    results.designs[3] = replace(results.designs[3], fits=False)
    summary = Summary(results, {})
    assert ["too large" in summary.recommendation(each)[0] for each in summary.standings] == [
        True,
        False,
    ]


AMOUNT = st.integers(1, 4)


@given(st.lists(st.tuples(AMOUNT, AMOUNT, AMOUNT), min_size=1, max_size=9), AMOUNT, AMOUNT)
def test_the_front_and_the_best_are_what_a_search_finds(costs, luts, rams):
    designs = [Design({}, area={"luts": c[1], "rams": c[2]}) for c in costs]
    rows = [Row(n, 0, "a", "", "ok", "", 1, 1, {"cycles": c[0]}) for n, c in enumerate(costs)]
    results = Results(
        title="", synth="area", tools={}, notes=[], designs=designs, memories=[{}], rows=rows
    )
    [standings] = rank(results, BOTH[:1])
    beaten = {c for c in costs for o in costs if o != c and all(map(int.__le__, o, c))}
    assert sorted(front(standings)) == [n for n, c in enumerate(costs) if c not in beaten]
    best = Summary(results, {"luts": luts, "rams": rams}).best(standings)
    within = [c for c in costs if c[1] <= luts and c[2] <= rams]
    assert (best and costs[best.design]) == min(within, default=None)


def test_the_terminal_has_the_front_and_the_best_within_a_budget(sweep, invented):
    path = stored(invented())
    printed = sweep(path, "--max-luts=2000", "--max-rams=8").stdout
    near, far = printed.split("latency=200")
    assert re.findall(r"(\S+) +\S+ +(\S+) +(\d+) +lanes=\d\n", near) == [
        ("5.000", "1,500", "9"),
        ("2.000", "2,000", "2"),
        ("1.000", "1,000", "1"),
    ]
    assert "within 2,000 LUTs and 8 RAMs is lanes=2:\n  generate 2" in near
    assert "is lanes=1:" in far
    answers = sweep(path, "--max-luts=2000", "--json").document["answers"]
    assert [answer["best"]["name"] for answer in answers] == ["lanes=8", "lanes=1"]
    assert "no design is within 0 RAMs" in sweep(path, "--max-rams=0", status=1).stderr


@pytest.mark.parametrize("name", ["=1+1", "+1", "-1", "@SUM(A1)", "\t=1", '=A("x"),\n=2'])
def test_a_spreadsheet_takes_a_name_for_text(sweep, invented, name):
    rows = sweep(stored(invented([name, "a=b"]))).rows
    assert [row["workload"] for row in rows[:2]] == [f"'{name}", "a=b"]


def test_a_name_cannot_leave_the_pages_data(sweep, invented):
    sweep(stored(invented(["</script><script>x()", "<!--"])))
    page = Path("out/report.html").read_text()
    assert (page.count("<script"), page.count("</script"), page.count("<!--")) == (2, 2, 0)
    assert not re.search(r"\b(src|href)=|url\(|@import", page)


def test_results_with_areas_of_version_1_open(sweep):
    result = sweep(Path(__file__).with_name("version1.json"))
    assert {"lanes": "1", "luts": "11560", "status": "ok"}.items() <= result.rows[0].items()
    assert "Pareto points" in result.stdout
    assert sweep(Path("out/results.json")).rows == result.rows


def test_a_design_of_an_earlier_release_is_generated_with_the_fields_that_were_measured(sweep):
    path = Path(__file__).with_name("version1.json")
    [measured] = [each.config for each in Results.open(path).designs if each.name == "default"]
    printed = sweep(path).stdout
    preset, settings = re.search(r"generate -o out --preset=(\w+)(.*)", printed).groups()
    config = read_config(preset, None, settings.split(" --set=")[1:])
    assert asdict(config).items() >= (measured | {"arithmetic": False}).items()
    assert "Note: another release measured these designs" in printed
    assert sweep(Path("out/results.json")).stdout.count("another release") == 1


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda text: text.replace('"version": 1', '"version": 2'), "upgrade veclane"),
        (lambda text: text.replace("1500", "1400"), "damaged or was edited"),
        (lambda text: text[:-9], "cut short"),
        (lambda text: json.dumps([1, 2]), "not the results.json of a sweep"),
    ],
)
def test_a_bad_file_of_results_is_refused(sweep, invented, change, message):
    path = stored(invented())
    path.write_text(change(path.read_text()))
    assert message in sweep(path, status=2).stderr
