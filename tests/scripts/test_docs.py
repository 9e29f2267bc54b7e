import json
import re
import runpy
import sys
from dataclasses import asdict, fields
from pathlib import Path
from xml.etree import ElementTree

import pytest
import typer

from veclane.cli.app import app
from veclane.isa.config import Config
from veclane.isa.registers import REGISTERS
from veclane.perf.rates import RATES
from veclane.workloads.patterns import PATTERNS

ROOT = Path(__file__).parents[2]


PAGES = [*sorted(ROOT.glob("*.md")), *sorted(ROOT.glob("docs/*.md"))]
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def test_the_generated_tables_are_current():
    script = runpy.run_path(str(ROOT / "scripts/doc_tables.py"))
    stale = [page.name for page in PAGES if script["updated"](text := page.read_text()) != text]
    assert stale == [], "run scripts/run scripts/doc_tables.py"


def test_the_manual_has_every_command_option_register_and_workload():
    manual = "".join(page.read_text() for page in ROOT.glob("docs/*.md"))
    commands = typer.main.get_command(app).commands
    options = {p.opts[0] for c in commands.values() for p in c.params if p.opts[0].startswith("-")}
    names = [*commands, *options, *RATES, *PATTERNS, *(field.name for field in fields(Config))]
    assert [name for name in names if not re.search(rf"`{name}[`/ ]", manual)] == []
    assert [name for name in REGISTERS if name not in manual] == []


def test_the_manual_is_short():
    pages = [ROOT / "README.md", *ROOT.glob("docs/*.md")]
    assert sum(len(page.read_text().split()) for page in pages) < 23_000


def test_the_readmes_kernel_gives_what_it_says():
    [code] = re.findall(r"```python\n(.*?)```", (ROOT / "README.md").read_text(), re.DOTALL)
    variables = {}
    exec(code, variables)
    assert f"# {variables['result'][variables['picked']].tolist()}" in code


@each_page
def test_links_lead_to_files_and_headings(page):
    def exists(target, heading):
        path = page.parent / target if target else page
        if not (heading and path.exists()):
            return path.exists()
        titles = re.findall(r"^#+ (.*)", path.read_text(), re.MULTILINE)
        return heading in [re.sub(r"[^\w -]", "", t.lower()).replace(" ", "-") for t in titles]

    prose = re.sub(r"```.*?```", "", page.read_text(), flags=re.DOTALL)
    links = re.findall(r"\]\((?!\w+:)([^)#]*)#?([^)]*)\)", prose)
    assert [link for link in links if not exists(*link)] == []


@pytest.fixture
def roofline(tmp_path, monkeypatch):
    for file, lanes in (("lane", 8), ("baseline", 1)):
        row = {"workload": "<b>$x_1$.npy", "suite": "gather", "elements": 80, "bus_words": 10}
        rows = [row | {"elements_per_cycle": 0.9 * lanes}]
        report = {"config": asdict(Config(lanes=lanes)), "results": rows}
        (tmp_path / file).write_text(json.dumps(report | {"geometric_mean": {"gather": {}}}))
    monkeypatch.chdir(tmp_path)

    def call(*arguments):
        monkeypatch.setattr(sys, "argv", ["roofline.py", *arguments])
        runpy.run_path(str(ROOT / "scripts/roofline.py"))["main"]()

    return call


def test_the_roofline_plot_has_each_workload_as_text(roofline):
    roofline("lane", "baseline", "-o", "plot.svg")
    texts = set(ElementTree.parse("plot.svg").getroot().itertext())
    assert {"<b>$x_1$.npy", "default", "default with lanes=1"} <= texts


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("lane absent -o plot.svg", "absent: No such file"),
        ("rates baseline -o plot.svg", "rates: this is not the JSON of veclane bench on a gather"),
        ("lane baseline -o baseline", "baseline is an input"),
    ],
)
def test_the_roofline_plot_refuses_bad_files(roofline, capsys, arguments, message):
    Path("rates").write_text('{"results": [], "geometric_mean": {}}')
    with pytest.raises(SystemExit, match="2"):
        roofline(*arguments.split())
    assert message in capsys.readouterr().err
