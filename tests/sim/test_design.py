"""The key of the generated Verilog, with a mock generator in place of the design."""

import pytest

from veclane.sim import Config, design
from veclane.toolchain import process, sources


@pytest.fixture
def hdl(tmp_path, monkeypatch):
    package = tmp_path / "mock_hdl"
    package.mkdir()
    (package / "__init__.py").touch()
    monkeypatch.setenv("VECLANE_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(sources, "files", lambda _: package)
    monkeypatch.setattr(design, "_GENERATE", "import sys; open(sys.argv[1], 'w').close()")
    return package


def test_each_source_and_each_config_has_its_own_verilog(hdl, monkeypatch):
    files = [design.verilog_file(Config()), design.verilog_file(Config(lanes=4))]
    for name, text in [("unit.py", "a"), ("unit.py", "b"), ("ram.v", "a"), ("ram.v", "b")]:
        (hdl / name).write_text(text)
        files.append(design.verilog_file(Config()))
    assert len(set(files)) == 6

    (hdl / "__pycache__").mkdir()
    (hdl / "__pycache__" / "unit.pyc").write_text("no source")
    monkeypatch.delattr(process, "call")
    assert design.verilog_file(Config()) == files[-1]
