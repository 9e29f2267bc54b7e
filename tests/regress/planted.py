"""Every bug that the docs and the tests plant in ``tiny``. The default run must catch each.

That takes some minutes, so pytest runs this file only if it is named, as in ``scripts/signoff``.
"""

import re
import subprocess
from functools import partial
from pathlib import Path

import pytest

from veclane.sim import Config
from veclane.sim.design import Design, hierarchy, verilog_file
from veclane.sim.user_verilog import UserVerilog
from veclane.tb.proofs import bugs as proofs
from veclane.tb.proofs.design import with_bug
from veclane.tb.regress.job import failure_of
from veclane.tb.regress.plan import default_plan

from ..diagnose import bugs as diagnosed
from ..package import test_bench as packaged
from ..rtl import test_bench as scenarios
from ..rtl import test_stock_runner
from . import test_diagnosis

TINY = Config.preset("tiny")
DOCS = Path(__file__).parents[2] / "docs"
#: It needs no build by Verilator, so it is the quickest way to catch a gross bug.
QUICK_SCENARIO = "random_kernels_match_the_model"
#: For each proof of a block of ``tiny``, where in the lane its instances are.
PROVED = {
    "compare-tiny": {"dut": "vector.compare", "dut.comparator": "vector.compare.comparator"},
    "front-end-tiny": {"dut.decoder": "decoder"},
    "generator-tiny": {
        "dut.addresses": "shared_generator.addresses",
        "dut.owners": "shared_generator.owners",
    },
    "writer-tiny": {"dut.combiner": "writer.combiner"},
    "ports": {"dut.registers": "registers", "dut.writer.master.aw_skid": "writer.master.aw_skid"},
}


def substituted(*edits, flags=0):
    text = verilog_file(TINY).read_text()
    for pattern, replacement in edits:
        text, count = re.subn(pattern, replacement, text, flags=flags)
        assert count, f"the Verilog has no {pattern}"
    return text


def replaced(old, new):
    return verilog_file(TINY).read_text().replace(old, new)


def as_on_page(name):
    [script] = re.findall(r"^sed .*?'(s/.*)'", (DOCS / name).read_text(), re.MULTILINE)
    return subprocess.check_output(["sed", script, verilog_file(TINY)], text=True)


def as_in_proof(places, bug):
    path, *edit = bug.change
    return with_bug(hierarchy(TINY), bug._replace(change=(f"dut.{places[path]}", *edit))).text


def without_reset(register):
    module = hierarchy(TINY).modules["vector.mask"].text
    changed, count = re.subn(rf"(?s)(if \(rst\).*?)\b{register} <= [^;]*;", r"\1;", module)
    assert count == 1
    return replaced(module, changed)


def bugs():
    """Each one's name, what plants it, and the scenario to try first."""
    for page in "tutorial-debug.md", "tutorial-regress.md":
        yield page, partial(as_on_page, page), None
    for register in "mask", "limit":
        plant = partial(without_reset, register)
        yield f"no reset of {register}", plant, "a_reset_restores_every_setting"
    for name in diagnosed.BUGS:
        yield name, partial(diagnosed.broken, name), QUICK_SCENARIO
    for name, (scenario, _, edits) in scenarios.BUGS.items():
        yield name, partial(substituted, *edits), scenario
    for name, (*edit, _) in packaged.BREAKS.items():
        yield name, partial(substituted, edit, flags=re.DOTALL), QUICK_SCENARIO
    yield "uncounted cycles", partial(substituted, scenarios.UNCOUNTED_CYCLES), None
    yield "a lost bit", partial(replaced, *test_stock_runner.LOST_BIT), QUICK_SCENARIO
    plant = partial(replaced, *test_diagnosis.NEVER_MALFORMED)
    yield "nothing is malformed", plant, "wrong_lengths_and_random_bits_never_hang"
    for proof, places in PROVED.items():
        for bug in proofs.BUGS[proof]:
            yield bug.what, partial(as_in_proof, places, bug), QUICK_SCENARIO


BUGS = {name: (plant, scenario) for name, plant, scenario in bugs()}


def design_of(text, folder):
    (path := folder / "lane.v").write_text(text)
    return Design.of(TINY, UserVerilog.read([path]))


def catcher(bug, folder):
    """A step of the default run that fails. Each starts from reset, so any order will do."""
    plant, scenario = BUGS[bug]
    design = design_of(plant(), folder)
    steps = sorted(default_plan(TINY), key=lambda step: getattr(step, "name", "") != scenario)
    return next((step for step in steps if failure_of(step, design)), None)


@pytest.mark.parametrize("bug", BUGS)
def test_the_default_run_catches(bug, tmp_path):
    step = catcher(bug, tmp_path)
    assert step
    print(f" {bug}: {step}")
