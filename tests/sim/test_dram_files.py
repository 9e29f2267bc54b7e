"""Reading a DRAM's ``.ini`` file."""

import pickle
from dataclasses import replace

import pytest

from veclane.sim import Memory
from veclane.sim.dram import DEVICES
from veclane.sweep.study import read_study

from .ini_files import ini_file, ini_text

DDR4 = DEVICES["ddr4-3200"]


@pytest.mark.parametrize(
    ("name", "ranks", "gib"), [("ddr3-1600", 2, 4), ("ddr4-3200", 2, 16), ("hbm2", 1, 1)]
)
def test_the_built_in_devices(name, ranks, gib, tmp_path):
    device = Memory(dram=ini_file(tmp_path, name)).device
    assert device == Memory(dram=name.upper()).device == DEVICES[name]
    assert (device.ranks, device.ranks * device.rank_bytes >> 30) == (ranks, gib)
    assert device.burst_bytes == 64


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_may_be_typed_loosely(encoding, tmp_path):
    text = ini_text(tFAW=None, tCK="0.63 (1/1.6)", AL="0;", protocol='"ddr4"  # of 2014')
    text = f"; A title\n\n{text}   TFAW=50\n\n[power]\nVDD = 1.2\ntRFC2 = 416\n"
    (path := tmp_path / "loose.ini").write_text(text, encoding, newline="\r\n")
    assert Memory(dram=path).device == replace(DDR4, tFAW=50)


def test_no_key_is_lost_after_a_sections_name(tmp_path):
    text = ini_text(tRTP=None, AL=None) + "[more] tRTP = 9\n[all] [more]\nAL = 2\n"
    (path := tmp_path / "sections.ini").write_text(text)
    assert Memory(dram=path).device == replace(DDR4, tRTP=9, AL=2)


def test_refi_is_ignored_as_in_dramsim3(tmp_path):
    assert Memory(dram=ini_file(tmp_path, tREFI=None, REFI=6240)).device.tREFI == 7800


@pytest.mark.parametrize(
    ("edits", "message"),
    [
        ({"tRP": "fast"}, "tRP must be an integer, not 'fast'"),
        ({"tRP": 13.75}, "tRP must be an integer"),
        ({"tRP": -1}, "tRP must be from 0"),
        ({"tRP": None}, "tRP is missing"),
        ({"trp": 22}, "tRP is given twice"),
        ({"tRCD": None}, "tRCD is missing"),
        ({"tCCD_L": None, "tCCDL": 8}, "tCCD_L is missing: is 'tccdl' meant"),
        ({"tCK": "0,63"}, "tCK must be a number"),
        ({"tCK": 0}, "tCK must be from 0.01"),
        ({"tCK": "nan"}, "tCK must be from"),
        ({"rows": 60000}, "rows must be a power of two"),
        ({"columns": 4}, "columns must hold a burst"),
        ({"device_width": 128}, "device_width must be at most bus_width"),
        ({"protocol": "HMC"}, "unknown protocol 'HMC'"),
        ({"protocol": "GDDR6"}, "BL must fill a clock"),
        ({"unified_queue": "perhaps"}, "unknown unified_queue 'perhaps'"),
        ({"address_mapping": "rochrababgro"}, "address_mapping must have each of"),
        ({"channel_size": 3 * 8192}, "channel_size must hold a power of two of ranks"),
        ({"channel_size": 1 << 20}, "channel_size, .* make 2,048 banks"),
        ({"channels": 8, "cmd_queue_size": 1000}, "cmd_queue_size and trans_queue_size"),
        ({"tRFC": 12480}, "tREFI refreshes a bank every 12,480 clocks, but tRFC"),
        ({"enable_self_refresh": "true"}, "enable_self_refresh must be false"),
        ({"tWR": "24\ntRTP 12"}, r"line \d+ is not KEY = VALUE: 'tRTP 12'"),
        ({"tWR": "24\n[system] mine"}, r"line \d+ is not KEY = VALUE: 'mine'"),
        ({"tWR": f"24\na{' ' * 60000}b"}, r"line \d+ has more than 1,000 characters"),
    ],
)
def test_a_bad_key_is_named(edits, message, tmp_path):
    with pytest.raises(ValueError, match=f"device.ini: .*{message}"):
        Memory(dram=ini_file(tmp_path, **edits))


def test_another_process_needs_no_file(tmp_path):
    path = ini_file(tmp_path, tFAW=50)
    pickled = pickle.dumps(Memory(dram=path))
    path.unlink()
    assert pickle.loads(pickled).device.tFAW == 50


def test_a_sweep_takes_names_and_paths_beside_its_file(tmp_path):
    path = ini_file(tmp_path, tFAW=50)
    grid = '[memory]\ndram = ["none", "HBM2", "device.ini"]\nclock_mhz = 333.5'
    (tmp_path / "sweep.toml").write_text(f'workloads = "random"\nlength = 8\n{grid}')
    study = read_study(tmp_path / "sweep.toml")
    assert [fields["dram"] for fields in study.memory_fields] == [None, "hbm2", "device.ini"]
    assert [m.device for m in study.memories] == [None, DEVICES["hbm2"], replace(DDR4, tFAW=50)]
    assert {memory.clock_mhz for memory in study.memories} == {333.5}
    assert path in study.inputs
