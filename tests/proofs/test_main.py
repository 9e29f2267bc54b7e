from dataclasses import replace

import pytest

from veclane.tb.proofs import __main__, design
from veclane.tb.proofs.__main__ import main
from veclane.tb.proofs.bugs import BUGS
from veclane.tb.proofs.catalogue import PROOFS
from veclane.tb.proofs.proof import Bug


def run(tmp_path, capsys, *arguments):
    status = main([*arguments, "-o", str(tmp_path / "my traces")])
    return status, capsys.readouterr().out.splitlines()[1:]


def test_a_pass_prints_its_row_and_keeps_nothing(tmp_path, capsys):
    status, rows = run(tmp_path, capsys, "skid", "--controls")
    assert status == 0
    assert " ".join(rows[0].split()) == "skid unbounded, PDR 2 in 5 cycles pass"
    assert rows[1].endswith("caught by queue_keeps_order")
    assert not list(tmp_path.iterdir())


def test_a_counterexample_fails_the_run_and_is_kept(tmp_path, capsys, monkeypatch):
    wrong = design.with_bug(PROOFS["skid"].design(), BUGS["skid"][0])
    monkeypatch.setitem(PROOFS, "skid", replace(PROOFS["skid"], design=lambda: wrong))
    status, rows = run(tmp_path, capsys, "skid")
    assert status == 1
    assert "FAIL: counterexample: queue_keeps_order" in rows[0]
    assert (tmp_path / "my traces/skid.prove/trace.vcd").stat().st_size


def test_an_unreached_cover_fails_the_run(tmp_path, capsys, monkeypatch):
    monkeypatch.setitem(PROOFS, "tally", replace(PROOFS["tally"], search=4))
    status, rows = run(tmp_path, capsys, "tally")
    assert status == 1
    assert "FAIL: unreached: fills_and_drains" in rows[0]


def test_a_bug_that_is_not_caught_fails_the_run(tmp_path, capsys, monkeypatch):
    harmless = Bug("changes nothing", "knows_when_full", ("dut", "== 3'h4", "== 3'd4"))
    monkeypatch.setitem(BUGS, "tally", [harmless])
    status, rows = run(tmp_path, capsys, "tally", "--controls")
    assert status == 1
    assert "FAIL: no counterexample" in rows[1]


def test_the_first_part_of_a_name_chooses_all_its_proofs(tmp_path, capsys, monkeypatch):
    chosen = []
    monkeypatch.setattr(__main__, "_report", lambda proof, _: chosen.append(proof.name) or True)
    run(tmp_path, capsys, "generator", "pipeline", "generator-tiny")
    assert chosen == ["generator-tiny", "generator-small", "pipeline"]


def test_an_unknown_name_is_refused(capsys):
    with pytest.raises(SystemExit):
        main(["fifo"])
    assert "unknown proof 'fifo': choose from compare-tiny" in capsys.readouterr().err
