"""A quick slice of the proofs. ``python -m veclane.tb.proofs --controls`` runs them all."""

import re
from copy import deepcopy
from dataclasses import replace
from functools import cache
from pathlib import Path

import pytest
import z3

from veclane.isa.config import PRESETS, combined_lines
from veclane.isa.types import DType
from veclane.tb.proofs import design, wrapper
from veclane.tb.proofs.bugs import BUGS
from veclane.tb.proofs.catalogue import PROOFS
from veclane.tb.proofs.floats import Product
from veclane.tb.proofs.proof import Bug, PropertyProof

TIMEOUT = 600


@cache
def verilog(name):
    return PROOFS[name].design()


@pytest.mark.parametrize("name", ["compare-tiny", "queue-2", "pipeline", "reader"])
def test_a_proof_passes(name, tmp_path):
    assert PROOFS[name].prove(tmp_path, timeout=TIMEOUT).passed


@pytest.mark.parametrize("name", ["queue-2", "pipeline"])
def test_a_bug_gives_a_counterexample(name, tmp_path):
    verdict = PROOFS[name].control(BUGS[name][0], tmp_path, timeout=TIMEOUT)
    assert verdict.passed, verdict.detail
    assert list(tmp_path.rglob("*.vcd"))


def test_a_bug_fails_a_proof_by_induction(tmp_path):
    bug = BUGS["reader"][0]
    proof = replace(PROOFS["reader"], design=lambda: design.with_bug(verilog("reader"), bug))
    verdict = proof.prove(tmp_path, timeout=TIMEOUT)
    assert (verdict.passed, verdict.broken) == (False, (bug.breaks,))


def test_z3_finds_the_two_zeros(tmp_path):
    wrong = design.with_bug(verilog("compare-tiny"), BUGS["compare-tiny"][0])
    proof = replace(PROOFS["compare-tiny"], design=lambda: wrong, dtypes=(DType.BFLOAT16,))
    assert proof.prove(tmp_path, timeout=TIMEOUT).broken == ("bits_are_right",)
    assert "truth" in (tmp_path / "trace.txt").read_text()


def test_the_product_that_the_multiplier_is_held_to_is_that_of_z3():
    """In a format so small that z3 can multiply its way through every pair."""
    sort, bits = z3.FPSort(3, 5), z3.BitVecs("a b", 8)
    product, (a, b) = Product(*bits, sort), (z3.fpBVToFP(each, sort) for each in bits)
    x, y = (z3.ZeroExt(5, each) for each in product.significands)
    solver = z3.Then("simplify", "fpa2bv", "simplify", "ackermannize_bv", "qfbv").solver()
    solver.add(product.integer == x * y)
    assert solver.check() == z3.sat
    solver.add(z3.Not(z3.And(product.bounds(), product.rounded() == z3.fpMul(z3.RNE(), a, b))))
    assert solver.check() == z3.unsat


@pytest.mark.slow
def test_z3_finds_a_product_that_is_wrongly_rounded(tmp_path):
    bug = BUGS["float-multiply"][0]
    assert PROOFS["float-multiply"].control(bug, tmp_path, timeout=TIMEOUT).passed
    assert "truth" in (tmp_path / "trace.txt").read_text()


def is_large(name):
    return name.startswith(("front-end", "writer")) and not name.endswith("tiny")


@pytest.mark.parametrize(
    "name",
    # Those of `wide` take minutes to generate, and differ from the others only in size.
    [pytest.param(n, marks=[pytest.mark.slow] * is_large(n)) for n in PROOFS if "wide" not in n],
)
def test_the_properties_and_bugs_still_fit_the_design(name, tmp_path):
    assert BUGS[name]
    for bug in BUGS[name]:
        assert design.with_bug(verilog(name), bug) != verilog(name)
    if isinstance(PROOFS[name], PropertyProof):
        wrapper.write_sources(PROOFS[name], verilog(name), tmp_path)
        goals = re.findall(r"`GOAL\((\w+),", (tmp_path / "proof.sv").read_text())
        assert {bug.breaks for bug in BUGS[name]} <= set(goals)


def test_every_preset_has_the_proofs_of_its_write_path():
    for name, config in PRESETS.items():
        steps = ["front-end", "writer", *([] if combined_lines(config) else ["generator"])]
        assert all(PROOFS[f"{step}-{name}"].settings["config"] == config for step in steps)


def test_a_proof_leaves_out_all_but_its_instances_and_their_parents():
    left_out = design.left_out(verilog("reader"), ["dut.master.ar_skid", "dut.lookup*"])
    assert {"dut.master.beats", "dut.accesses", "dut.accesses.stored"} <= set(left_out)
    assert not {"dut", "dut.master", "dut.master.ar_skid", "dut.lookup.tags"} & set(left_out)
    assert "dut.accesses.stored" not in design.outermost(left_out)
    with pytest.raises(ValueError, match=r"no instance dut\.guard"):
        design.left_out(verilog("reader"), ["dut.guard"])


def test_a_wire_of_a_property_must_have_no_namesake():
    with pytest.raises(ValueError, match="several signals"):
        design.require_unambiguous(verilog("writer-tiny"), "dut.master.i__valid")


def test_a_bug_must_name_one_place():
    with pytest.raises(ValueError, match="must occur once in dut, not 0 times"):
        design.with_bug(verilog("skid"), Bug("", "", ("dut", "no such text", "")))


def test_a_property_must_name_wires_that_exist(tmp_path):
    renamed = deepcopy(verilog("reader"))
    del renamed.modules["lookup"].signals["keyed_valid"]
    with pytest.raises(ValueError, match=r"no wire dut\.lookup\.keyed_valid"):
        wrapper.write_sources(PROOFS["reader"], renamed, tmp_path)


def test_the_page_names_every_proof():
    page = (Path(__file__).parents[2] / "docs/verification.md").read_text()
    assert [name for name in PROOFS if f"`{name}`" not in page] == []
