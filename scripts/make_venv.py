"""Install this clone into its .venv, with the extras named as arguments, unless it already is."""

import fcntl
import hashlib
import os
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
VENV = ROOT / ".venv"
PYTHON = VENV / "bin" / "python"
#: The clone's path, a digest of pyproject.toml, and the extras installed: one on each line.
RECEIPT = VENV / "veclane-installed"
#: If this is still there, an install was cut short and may have left half a package.
UNFINISHED = VENV / "veclane-unfinished"


def main(extras: set[str]) -> None:
    # One install at a time. The lock goes when this process and pip do, however they end.
    lock = os.open(ROOT, os.O_RDONLY)
    fcntl.flock(lock, fcntl.LOCK_EX)

    digest = hashlib.sha256((ROOT / "pyproject.toml").read_bytes()).hexdigest()
    receipt = RECEIPT.read_text().splitlines() if RECEIPT.exists() else []
    is_sound = PYTHON.exists() and not UNFINISHED.exists() and receipt[:1] in ([], [str(ROOT)])
    if is_sound and receipt[1:2] == [digest] and extras <= set(receipt[2:]):
        return
    if is_sound and receipt[1:2] == [digest]:
        extras |= set(receipt[2:])

    print(f"veclane: installing into {VENV} ...", file=sys.stderr)
    if not (is_sound and succeeds(PYTHON, "-I", "-c", "import pip", lock=lock)):
        create(lock)
    install(extras, lock)
    RECEIPT.write_text("\n".join([str(ROOT), digest, *sorted(extras)]) + "\n")


def create(lock: int) -> None:
    VENV.mkdir(exist_ok=True)
    UNFINISHED.touch()
    python = os.path.realpath(sys.executable)
    for entry in VENV.iterdir():
        if entry.is_dir() and not entry.is_symlink():
            shutil.rmtree(entry)
        elif entry != UNFINISHED:
            entry.unlink()
    if not succeeds(python, "-I", "-m", "venv", VENV, lock=lock):
        fail("Python could not make a virtual environment (Debian needs the package python3-venv)")


def install(extras: set[str], lock: int) -> None:
    UNFINISHED.touch()
    project = f".[{','.join(sorted(extras))}]" if extras else "."
    pip = ("-I", "-m", "pip", "install", "--quiet", "--disable-pip-version-check")
    installed = succeeds(PYTHON, *pip, "--editable", project, lock=lock)
    UNFINISHED.unlink()
    if not installed:
        fail("pip could not install veclane: see its message above, then run this again")


def succeeds(*command: str | Path, lock: int) -> bool:
    status = subprocess.call(command, cwd=ROOT, stdout=sys.stderr, pass_fds=[lock])
    if status < 0:
        fail("the install was interrupted: run this again")
    return status == 0


def fail(message: str) -> None:
    print(f"error: {message}", file=sys.stderr)
    sys.exit(2)


if __name__ == "__main__":
    try:
        main(set(sys.argv[1:]))
    except KeyboardInterrupt:
        sys.exit(130)
    except OSError as error:
        fail(str(error))
