"""``veclane generate``, on Verilog from the cache."""

import re
from functools import cache
from pathlib import Path

import pytest
from typer.testing import CliRunner

from veclane.cli.app import app
from veclane.hdl import generate
from veclane.isa.config import PRESETS
from veclane.package import vectors
from veclane.sim.design import hierarchy

RELEASED = Path(__file__).with_name("release-0.1.0")
OUT = Path("out")
OTHER = "--set=outstanding=64"
_vectors = cache(vectors.facts)


@pytest.fixture
def veclane(folder, monkeypatch):
    monkeypatch.chdir(folder)
    monkeypatch.setattr(generate, "verilog", lambda _: hierarchy(PRESETS["tiny"]))
    monkeypatch.setattr(vectors, "facts", _vectors)

    def call(*options, status=0):
        result = CliRunner().invoke(app, ["generate", "--preset=tiny", "-o", "out", *options])
        assert result.exit_code == status, result.output
        return result.stderr

    return call


def contents(folder=OUT, pattern="*"):
    return {path.name: path.read_bytes() for path in folder.glob(pattern) if path.is_file()}


def test_a_prefix_gives_the_same_files_under_another_name(veclane, folder, run):
    veclane("--prefix", "a")
    written = contents()
    assert all(name.startswith("a_veclane") for name in written)
    del written["a_veclane.sha256"]
    checked = run("sh", "-c", "cd out && sha256sum --strict -c a_veclane.sha256")
    assert checked.splitlines() == [f"{name}: OK" for name in sorted(written)]
    plain = {
        name.removeprefix("a_"): text.replace(b"a_veclane", b"veclane").replace(b"A_VEC", b"VEC")
        for name, text in written.items()
    }
    assert plain == contents(folder, "veclane*")


def test_a_bad_prefix_writes_nothing(veclane):
    assert "'../a' cannot start a name" in veclane("--prefix", "../a", status=2)
    assert not OUT.exists()


def test_a_file_that_cannot_be_written_leaves_the_others_as_they_were(veclane):
    veclane()
    (OUT / "veclane.h").unlink()
    (OUT / "veclane.h").mkdir()
    before = contents()
    assert "veclane.h: Is a directory" in veclane(OTHER, status=2)
    assert contents() == before


def test_unedited_files_are_replaced_beside_those_of_another_prefix(veclane):
    veclane()
    veclane("--prefix", "a")
    veclane(OTHER)
    veclane("--prefix", "a", OTHER)
    assert all("OUTSTANDING 64u" in path.read_text() for path in OUT.glob("*.h"))


def test_an_edit_to_any_file_is_kept_unless_forced(veclane):
    veclane()
    pristine = contents()
    for name in pristine:
        (OUT / name).write_bytes(b"// mine\n" + pristine[name])
        edited = contents()
        errors = veclane(status=2)
        assert f"overwrite out/{name}: edited" in errors and "--force" in errors
        assert contents() == edited
        (OUT / name).write_bytes(pristine[name])
    (OUT / "veclane.v").write_text("mine")
    veclane("--force")
    assert contents() == pristine


def test_without_a_manifest_only_identical_files_are_replaced(veclane):
    veclane()
    (OUT / "veclane.sha256").unlink()
    assert "out/veclane.h" in veclane(OTHER, status=2)
    veclane()


def test_the_configuration_file_is_never_an_output(veclane):
    OUT.mkdir()
    (OUT / "veclane.core").write_text("lanes = 1")
    assert "is an input" in veclane("--config", "out/veclane.core", "--force", status=2)


@pytest.mark.parametrize("prefix", ["", "a_"])
def test_a_presets_files_of_release_0_1_0_are_replaced_unless_edited(veclane, prefix):
    OUT.mkdir()
    for name, text in contents(RELEASED).items():
        text = re.sub(rb"(?<!by )veclane", f"{prefix}veclane".encode(), text)
        text = text.replace(b"VECLANE", f"{prefix.upper()}VECLANE".encode())
        (OUT / f"{prefix}{name}").write_bytes(text)
    header = OUT / f"{prefix}veclane.h"
    old = header.read_bytes()
    header.write_bytes(old + b"\n")
    assert f"overwrite {header}: edited" in veclane("--prefix", prefix, status=2)
    header.write_bytes(old)
    veclane("--prefix", prefix)
    assert b"check_index" in header.read_bytes()
