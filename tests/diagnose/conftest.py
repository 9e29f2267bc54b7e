import pytest

from veclane.sim.diagnose import replay


@pytest.fixture(autouse=True)
def failures(tmp_path, monkeypatch):
    """Kernels are kept in a folder of this test's own, whose name a shell would split."""
    monkeypatch.chdir(tmp_path)
    folder = tmp_path / "my failures"
    monkeypatch.setattr(replay, "_failures", lambda: folder.mkdir(exist_ok=True) or folder)
    return folder
