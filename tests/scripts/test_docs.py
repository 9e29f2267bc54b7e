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
from veclane.isa.config import PRESETS, Config
from veclane.isa.registers import REGISTERS
from veclane.perf.rates import RATES
from veclane.workloads.patterns import PATTERNS

ROOT = Path(__file__).parents[2]


def test_the_tables_of_the_commands_page_are_current():
    script = runpy.run_path(str(ROOT / "scripts/command_tables.py"))
    page = script["PAGE"].read_text()
    assert script["updated"](page) == page, "run scripts/run scripts/command_tables.py"
    assert all(f"| {name} |" in page for name in REGISTERS)


def test_the_command_line_page_has_every_command_option_and_workload():
    page = (ROOT / "docs/cli.md").read_text()
    commands = typer.main.get_command(app).commands
    options = {p.opts[0] for c in commands.values() for p in c.params if p.opts[0].startswith("-")}
    names = [*commands, *(options - {"--check"}), *RATES, *PATTERNS]
    assert [name for name in names if not re.search(rf"`{name}[` ]", page)] == []


@pytest.mark.parametrize("name", [field.name for field in fields(Config)])
def test_the_simulation_page_has_each_presets_value(name):
    values = " | ".join(str(getattr(config, name)) for config in PRESETS.values())
    assert f"| `{name}` | {values} |" in (ROOT / "docs/simulation.md").read_text()


def test_the_readmes_kernel_gives_what_it_says():
    [code] = re.findall(r"```python\n(.*?)```", (ROOT / "README.md").read_text(), re.DOTALL)
    variables = {}
    exec(code, variables)
    assert f"# {variables['result'][variables['picked']].tolist()}" in code


@pytest.mark.parametrize(
    "page", [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))], ids=lambda p: p.name
)
def test_links_lead_to_files(page):
    targets = re.findall(r"\]\((?!\w+:)([^)#]+)[^)]*\)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_roofline_plot_has_each_workload_as_text(tmp_path, monkeypatch):
    name = "<b>$x_1$.npy"
    for file, lanes in (("lane", 8), ("baseline", 1)):
        row = {"workload": name, "suite": "gather", "elements": 80, "bus_words": 10}
        rows = [row | {"elements_per_cycle": 0.9 * lanes}]
        report = {"config": asdict(Config(lanes=lanes)), "results": rows}
        (tmp_path / file).write_text(json.dumps(report))
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "argv", ["roofline.py", "lane", "baseline", "-o", "plot.svg"])
    runpy.run_path(str(ROOT / "scripts/roofline.py"), run_name="__main__")
    texts = set(ElementTree.parse("plot.svg").getroot().itertext())
    assert {name, "default", "default with lanes=1"} <= texts
