import os
from concurrent.futures import ThreadPoolExecutor

import pytest

from veclane.toolchain import cache


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("VECLANE_CACHE", str(tmp_path / "my cache"))


def fill(folder):
    (folder / "done").touch()


def test_callers_that_start_at_once_share_one_complete_build():
    builds = []

    def build(folder):
        builds.append(folder)
        for n in range(200):
            (folder / str(n)).touch()

    def files_seen(_):
        return len(list(cache.cached("thing", "key", build).glob("[0-9]*")))

    with ThreadPoolExecutor(8) as pool:
        assert set(pool.map(files_seen, range(8))) == {200}
    assert len(builds) == 1


def test_an_interrupted_build_is_not_kept():
    def interrupted(folder):
        (folder / "half").touch()
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        cache.cached("thing", "key", interrupted)
    left_by_a_killed_process = cache.folder("builds/thing-key.partial")
    (left_by_a_killed_process / "half").touch()
    assert not (cache.cached("thing", "key", fill) / "half").exists()


@pytest.mark.parametrize("name", ["program", "deep/table", ".manifest"])
@pytest.mark.parametrize(
    "damage",
    [
        lambda path: path.unlink(),
        lambda path: path.write_bytes(b""),
        lambda path: path.write_bytes(path.read_bytes()[:-1]),
        lambda path: path.write_bytes(bytes(path.stat().st_size)),
        lambda path: path.with_name("program").chmod(0o644),
    ],
    ids=["lost", "emptied", "cut short", "zeroed", "not executable"],
)
def test_a_damaged_build_is_built_again(name, damage):
    builds = []

    def build(folder):
        builds.append(folder)
        (folder / "deep").mkdir()
        for path in ("program", "deep/program", "deep/table"):
            (folder / path).write_text("whole")
            (folder / path).chmod(0o755)

    damage(cache.cached("thing", "key", build) / name)
    entry = cache.cached("thing", "key", build)
    assert (entry / "program").read_text() == (entry / "deep/table").read_text() == "whole"
    assert cache.cached("thing", "key", build) == entry
    assert len(builds) == 2


def test_a_new_build_drops_only_the_long_unused():
    unused, used = (cache.cached("thing", key, fill) for key in ("unused", "used"))
    for entry in (unused, used):
        os.utime(entry, (0, 0))
    cache.cached("thing", "used", fill)
    cache.cached("thing", "new", fill)
    assert (unused.exists(), used.exists()) == (False, True)


def test_a_key_depends_on_where_its_parts_end():
    assert cache.digest(b"ab", b"c") != cache.digest(b"a", b"bc")


def test_a_cache_that_cannot_be_made_names_the_setting(tmp_path):
    (tmp_path / "my cache").touch()
    with pytest.raises(OSError, match="set VECLANE_CACHE"):
        cache.cached("thing", "key", fill)
