"""The report, as a real browser draws it and as a reader clicks through it."""

import html
import json
import os
import re
import shutil
from dataclasses import replace
from pathlib import Path

import pytest

from veclane.sweep import report
from veclane.toolchain import process

pytestmark = pytest.mark.debian

NAMES = ["<script>window.harm = 1</script>", '=1+1"><img src=x onerror="window.harm = 1">']
#: Runs in the page after its own script. What `look` returns is read out of the page.
READER = """
<script>
const all = (query) => [...document.querySelectorAll(query)];
const texts = (query) => all(query).map((node) => node.textContent);
const click = (node) => node.dispatchEvent(new MouseEvent("click", { bubbles: true }));
const set = (id, property, value, event) => {
  document.getElementById(id)[property] = value;
  document.getElementById(id).dispatchEvent(new Event(event));
};
const centre = (node) => { const box = node.getBoundingClientRect(); return [box.x, box.y]; };
const seen = { errors: window.errors };
try { STEPS } catch (error) { seen.errors.push(String(error)); }
seen.harm = Boolean(window.harm || all("img").length);
seen.nonsense = /NaN|undefined|Infinity/.test(all("section, div").map((n) => n.outerHTML).join());
document.body.replaceChildren(document.createElement("output"));
document.body.firstChild.append(JSON.stringify(seen));
</script>
"""
LISTENER = "<script>window.errors = []; window.onerror = (text) => errors.push(text);</script>"


def browse(results, steps, budget=None):
    browser = shutil.which("google-chrome") or shutil.which("chromium")
    assert browser, "Chromium is missing: .ci/run installs it"
    page = report.html(results, budget or {}).replace("<body>", f"<body>{LISTENER}")
    path = Path("page.html").absolute()
    path.write_text(page.replace("</body>", f"{READER.replace('STEPS', steps)}</body>"))
    command = [browser, "--headless", "--disable-gpu", "--no-first-run", "--disable-sync"]
    command += ["--disable-background-networking", "--disable-component-update"]
    command += [f"--user-data-dir={path.parent / 'profile'}", *["--no-sandbox"] * (not os.getuid())]
    dump = process.call([*command, "--dump-dom", path.as_uri()], failure="Chromium failed")
    seen = json.loads(html.unescape(re.search(r"<output>(.*)</output>", dump)[1]))
    assert (seen.pop("errors"), seen.pop("harm"), seen.pop("nonsense")) == ([], False, False)
    return seen


def test_the_report_answers_and_follows_its_reader(invented):
    seen = browse(
        invented(NAMES),
        """
        const dots = () => all("#pareto circle.point").reverse();
        const name = (dot) => dot.textContent.match(/lanes=(\\d)/)[1];
        const across = () => dots().sort((a, b) => centre(a)[0] - centre(b)[0]).map(name).join("");
        const column = (id, n) => texts(`#${id} td:nth-child(${n})`);
        const heading = (id, text) => all(`#${id} th`).find((node) => node.textContent === text);
        seen.answer = texts("#answer strong, #answer code");
        seen.front = dots().filter((dot) => dot.matches(".front")).map(name);
        seen.highest = name(dots().sort((a, b) => centre(a)[1] - centre(b)[1])[0]);
        seen.across = [across()];
        set("axis", "value", "luts", "change");
        seen.across.push(across());
        seen.tips = dots().map((dot) => dot.textContent.split("\\n").at(-1));
        click(dots().find((dot) => name(dot) === "4"));
        seen.chosen = texts("#chosen code");
        seen.panels = all("#parameters svg").map((panel) => [
          panel.ariaLabel.split(" ").at(-1),
          panel.querySelectorAll(".point.front").length,
          panel.querySelector(".limit").getBBox().y < panel.querySelector(".line").getBBox().y,
        ]);
        seen.cycles = all("#cycles .is-chosen .stack span").map((part) => part.style.width);
        seen.workloads = all("#cycles .bars").at(-1).innerText;
        seen.blocks = all("#blocks .is-chosen .stack span").map((part) => part.title);
        click(heading("designs", "luts"));
        seen.sorted = [column("designs", 5)];
        click(heading("designs", "luts"));
        seen.sorted.push(column("designs", 5));
        click(heading("rows", "cycles"));
        seen.fewestCycles = column("rows", 6)[0];
        set("filter", "value", "<SCRIPT>", "input");
        seen.filtered = column("rows", 3);
        set("rams", "value", "", "input");
        seen.later = texts("#answer code");
        set("memory", "selectedIndex", 1, "change");
        seen.later.push(...texts("#answer code"));
        set("luts", "value", "1", "input");
        seen.later.push(...texts("#answer"));
        seen.views = texts("#view option");
        """,
        budget={"rams": 8},
    )
    assert all(name in seen["workloads"] for name in NAMES)
    del seen["workloads"]
    assert seen == {
        "answer": ["#2 lanes=2", "generate 2"],
        "front": ["8", "2", "1"],
        "highest": "8",
        "across": ["1248", "1824"],
        "tips": ["generate 8", "generate 2", "generate 4", "generate 1"],
        "chosen": ["generate 4"],
        "panels": [["lanes", 4, True], ["latency", 2, True]],
        "cycles": ["20%", "0%", "0%", "80%", "0%", "0%"],
        "blocks": ["vector: 2,400", "reader: 600", "vector: 0", "reader: 2"],
        "sorted": [["1,000", "1,500", "2,000", "3,000"], ["3,000", "2,000", "1,500", "1,000"]],
        "fewestCycles": "20",
        "filtered": NAMES[:1] * 8,
        "later": ["generate 8", "generate 4", "No design is within 1 LUTs."],
        "views": ["Geometric mean of all 2", *NAMES],
    }


@pytest.mark.parametrize(
    ("synth", "has_figures", "answer", "points"),
    [
        ("route", True, "600.0 elements a microsecond at 300.0 MHz", 3),
        ("none", True, "The fastest is #4", 0),
        ("area", False, "No design can be ranked", 0),
    ],
)
def test_the_report_of_each_kind_of_sweep(invented, synth, has_figures, answer, points):
    results = invented(synth=synth)
    if not has_figures:
        results.rows[:] = [
            replace(r, status="failed", reason="why", counters={}) for r in results.rows
        ]
    steps = """
        [seen.answer] = texts("#answer");
        [seen.points, seen.rows] = ["#pareto .point", "#rows tbody tr"].map((q) => all(q).length);
    """
    seen = browse(results, steps)
    assert answer in seen["answer"] and (seen["points"], seen["rows"]) == (points, 16)


def test_the_report_of_a_sweep_in_standard_cells(invented):
    routed = invented(synth="route")

    def in_cells(design):
        area = {"logic_area": design.area["luts"], "ram_bits": 64}
        total = {"total_area": design.area["luts"], **area}
        return replace(design, area=total, blocks={"reader": area})

    results = replace(routed, synth="cells", designs=list(map(in_cells, routed.designs)))
    seen = browse(
        results,
        'seen.texts = texts("#answer, #blocks h3"); seen.dots = all("#pareto .point").length;',
    )
    answer, *titles = seen["texts"]
    assert answer.startswith("The fastest for its area is #3") and "200,000 elements a s" in answer
    assert (titles, seen["dots"]) == (["Logic area", "RAM bits"], 3)


def test_the_report_of_a_sweep_that_was_stopped_before_a_synthesis(invented):
    results = invented()
    results.designs[3] = replace(results.designs[3], status="interrupted", area={}, blocks={})
    steps = 'seen.points = all("#pareto .point").length; click(all("#designs tbody tr").at(-1));'
    assert browse(results, steps) == {"points": 3}


def test_a_name_does_not_stand_beside_another_point(invented):
    results = invented()
    for number, name, luts in ((1, "near by", 2900), (2, "preset", 3000)):
        design = results.designs[number]
        results.designs[number] = replace(design, name=name, area=design.area | {"luts": luts})
    steps = """
        const middle = (node) => { const box = node.getBBox(); return box.x + box.width / 2; };
        const name = all("#pareto .name").find((node) => node.textContent === "#3 preset");
        const away = (dot) => Math.abs(middle(dot) - middle(name));
        const [nearest] = all("#pareto .point").sort((a, b) => away(a) - away(b));
        seen.nearest = nearest.textContent.split("\\n")[0];
    """
    assert browse(results, steps) == {"nearest": "#3 preset"}
