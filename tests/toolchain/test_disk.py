"""A full disk. A limit on the size of files stands in for one: writes fail in the same way."""

import resource
from contextlib import contextmanager

import pytest

from veclane.io.atomic import atomic_write
from veclane.toolchain import cache, disk, process

#: Like a simulator, it takes no notice of a write that fails.
CARELESS = ["sh", "-c", "trap '' XFSZ; head -c 200000 /dev/zero >out 2>&-; exit $0"]


@contextmanager
def full_disk_at(path):
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, limits[1]))
    try:
        with pytest.raises(OSError, match="File too large") as caught:
            yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert caught.value.filename == str(path)


@pytest.mark.parametrize("status", ["0", "1"])
def test_a_tool_that_runs_out_of_scratch_space_is_neither_believed_nor_blamed(status):
    with full_disk_at(disk.temporary_root()), disk.scratch() as folder:
        process.call([*CARELESS, status], failure="the design is wrong", cwd=folder)
    assert not folder.exists()


def test_a_write_of_our_own_to_scratch_space_names_the_folder():
    with full_disk_at(disk.temporary_root()), disk.scratch() as folder:
        (folder / "image").write_bytes(bytes(200_000))


def test_a_build_that_fills_the_cache_is_not_kept(tmp_path, monkeypatch):
    monkeypatch.setenv(cache.CACHE_SETTING, str(tmp_path))
    with full_disk_at(tmp_path / "builds"):
        cache.cached("thing", "key", lambda to: process.call([*CARELESS, "0"], failure="", cwd=to))
    assert not any(path.is_dir() for path in (tmp_path / "builds").iterdir())


def test_a_tool_that_made_room_again_is_taken_at_its_word(tmp_path, monkeypatch):
    monkeypatch.setenv(cache.CACHE_SETTING, str(tmp_path))
    with pytest.raises(OSError) as caught:
        process.call(["sh", "-c", "LC_ALL=C seq 9 >/dev/full"], failure="the design is wrong")
    assert str(caught.value).endswith(f"No space left on device: '{disk.temporary_root()}'")


def test_an_output_that_does_not_fit_is_named_and_keeps_its_old_contents(tmp_path):
    (path := tmp_path / "report").write_text("old")
    with full_disk_at(path), atomic_write(path) as file:
        file.write(bytes(200_000))
    assert [each.read_text() for each in tmp_path.iterdir()] == ["old"]
    with pytest.raises(OSError, match="No space left on device: '/dev/full'"):
        with atomic_write("/dev/full") as file:
            file.write(b"x")
