import hashlib
import json
import pickle
import struct
from pathlib import Path

import numpy as np
import pytest

from veclane.kernel import Kernel, file
from veclane.kernel.lowering import lower
from veclane.sim import run

from .checks import final, refused, state

#: Written by the first release. Every later one has to open it, so it is never written again.
VERSION_1 = Path(__file__).with_name("version1.vlk")


@pytest.fixture
def path(tmp_path):
    return tmp_path / "kernel.vlk"


def open_bytes(path, data):
    path.write_bytes(data)
    return Kernel.open(path)


def edited(change=None, text=None, tail=lambda rest: rest):
    """The version 1 file with other contents, and the lengths and checksum to match."""
    data = VERSION_1.read_bytes()
    end = 32 + struct.unpack_from("<Q", data, 24)[0]
    manifest = json.loads(data[32:end])
    if change:
        change(manifest)
    text = text or json.dumps(manifest).encode()
    body = text + tail(data[end:-32])
    data = data[:16] + struct.pack("<QQ", len(body) + 64, len(text)) + body
    return data + hashlib.sha256(data).digest()


def test_version_1_opens_and_runs():
    k = Kernel.open(VERSION_1)
    result = run(k, backend="model")
    assert [(tensor.dtype.name, result[tensor].tolist()) for tensor in k.tensors] == [
        ("bfloat16", [[1, 8], [3, 4], [5, 6], [5, -1]]),
        ("int8", [[0, -1], [2, 9]]),
        ("bfloat16", [[1, 8], [5, -1]]),
        ("uint8", [0b0110]),
        ("bfloat16", [8, 5, 0, 0]),
        ("uint32", [2]),
        ("bool", [[False, True], [False, True], [True, True], [True, False]]),
    ]
    origin = lower(k).origins[0]
    assert (origin.op, origin.file, origin.line) == ("gather_out_to_ub", "example.py", 4)


def test_a_stored_kernel_still_pads_as_it_did_when_it_was_recorded():
    k = Kernel.open(VERSION_1.with_name("version1_ops.vlk"))
    result = run(k, backend="model")
    table, _, taken, _, _, equal = (result[tensor].tolist() for tensor in k.tensors)
    assert (table, taken, equal) == ([1.5, 20, 30], [30, 0, 30], [True, False])


@pytest.mark.parametrize("make", [Kernel, lambda: Kernel.open(VERSION_1)])
def test_a_kernel_survives_saving_and_opening(make, path):
    k = make()
    k.save(path)
    assert state(Kernel.open(str(path))) == state(k)


def test_an_opened_kernel_carries_on_under_its_own_rules(path):
    k = Kernel(strict=False, dialect="device", ub_bytes=128)
    k.load(k.gm(np.array([1, 0, -1], "i4")))
    k.set_vector_mask(0, 0b110)
    k.save(path)
    k = Kernel.open(path)
    table, index = k.tensors
    picked = k.gather_out_to_ub(table, index, 3, 0)
    bits = k.compares(picked, 0, "GE", repeat_time=1)
    with refused(k, "32 of ub_bytes=128 are free"):
        k.ub(np.zeros(5))
    assert final(k, picked).tolist() == [0, 1, -1]
    assert final(k, bits)[0] == 0b010


def test_a_failed_save_keeps_the_old_file(path, monkeypatch):
    def disk_full(descriptor):
        raise OSError(28, "No space left on device")

    path.write_bytes(b"old")
    monkeypatch.setattr("os.fsync", disk_full)
    with pytest.raises(OSError, match="No space"):
        Kernel().save(path)
    assert [(each, each.read_bytes()) for each in path.parent.iterdir()] == [(path, b"old")]


def test_truncation_anywhere_is_reported(path):
    data = VERSION_1.read_bytes()
    for length in [*range(1, 70), *range(70, len(data), 499), len(data) - 1]:
        with pytest.raises(ValueError, match=r"kernel\.vlk is truncated"):
            open_bytes(path, data[:length])


def test_a_flipped_bit_anywhere_is_reported(path):
    data = VERSION_1.read_bytes()
    for at in [*range(40), *range(40, len(data), 97), len(data) - 1]:
        damaged = bytearray(data)
        damaged[at] ^= 1 << at % 8
        with pytest.raises(ValueError, match=r"damaged|truncated|newer|not a veclane kernel"):
            open_bytes(path, damaged)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda data: b"", "is empty"),
        (lambda data: b"import veclane\n", "not a veclane kernel file"),
        (lambda data: pickle.dumps([1]), "not a veclane kernel file"),
        (lambda data: data + b"\n", "damaged"),
        (lambda data: data.replace(b"\r\n", b"\n"), "as text"),
        (lambda data: b"\xef\xbb\xbf" + data, "as text"),
        (lambda data: data[:12] + struct.pack("<I", 2), "version 2, which is newer.*upgrade"),
    ],
)
def test_other_files_are_told_apart(change, message, path):
    with pytest.raises(ValueError, match=message):
        open_bytes(path, change(VERSION_1.read_bytes()))


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        ({"text": b"[" * 100_000}, "nested too deeply"),
        ({"text": b"[]"}, "lacks 'strict'"),
        ({"text": b"\xff{"}, "decode"),
        ({"change": lambda m: m.update(dialect="other")}, "dialect='other'"),
        ({"change": lambda m: m.update(tensors=3)}, "wrong type"),
        ({"change": lambda m: m.update(ub_bytes=2**40)}, "ub_bytes must be"),
        ({"change": lambda m: m.update(ub_end=2**40)}, "ub_end must be"),
        ({"change": lambda m: m.update(scratch=[0, 32])}, "too small"),
        ({"change": lambda m: m.update(gm_pages=2**60)}, "holds less"),
        ({"change": lambda m: m.update(commands=2**60)}, "a command is"),
        ({"change": lambda m: m.update(origins=[])}, "no origin"),
        ({"change": lambda m: m.update(tensors=[], gm_end=0)}, "past the last tensor"),
        ({"change": lambda m: m["tensors"][0].update(dtype="object")}, "dtype='object'"),
        ({"change": lambda m: m["tensors"][0].update(shape=[2**40])}, "out of range"),
        ({"change": lambda m: m["tensors"][0].update(shape=[1] * 65)}, "65 axes"),
        ({"change": lambda m: m["tensors"][1].update(address=1)}, "misaligned"),
        ({"tail": lambda rest: rest + b"\0"}, "holds more"),
        ({"tail": lambda rest: rest[:8] + b"\xff" + rest[9:]}, "not a valid Opcode"),
        ({"tail": lambda rest: rest[:-4104] + b"\xff" * 4104}, "past the last tensor"),
    ],
)
def test_a_right_checksum_does_not_excuse_wrong_contents(edit, message, path):
    assert len(open_bytes(path, edited()).tensors) == 7
    with pytest.raises(ValueError, match=f"not a valid kernel file: .*{message}"):
        open_bytes(path, edited(**edit))


def test_what_is_too_large_to_open_is_not_saved(path, monkeypatch):
    k = Kernel.open(VERSION_1)
    monkeypatch.setattr(file, "MAX_MANIFEST_BYTES", 100)
    for action in lambda: k.save(path), lambda: Kernel.open(VERSION_1):
        with pytest.raises(ValueError, match="limit is 100"):
            action()
    assert not path.exists()
