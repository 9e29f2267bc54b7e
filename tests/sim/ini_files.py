"""Writing a built-in DRAM as an ``.ini`` file, with edits."""

from dataclasses import asdict

from veclane.sim.dram import DEVICES


def ini_text(name="ddr4-3200", **edits):
    """An edit to None leaves the key out."""
    keys = asdict(DEVICES[name]) | edits
    return "[timing]\n" + "".join(f"{k} = {v}\n" for k, v in keys.items() if v is not None)


def ini_file(folder, name="ddr4-3200", **edits):
    path = folder / "device.ini"
    path.write_text(ini_text(name, **edits))
    return path
