"""Install conda packages: ``python conda.py CHANNEL FOLDER PREFIX DOWNLOADS PACKAGE...``.

The files go into FOLDER, and work once that has been moved to PREFIX.
This is a process of its own, so that it can be interrupted and needs no event loop of the caller.
"""

import asyncio
import os
import sys
from pathlib import Path

import rattler


async def install(channel: str, folder: str, prefix: str, downloads: str, *packages: str) -> None:
    records = await rattler.solve(
        [channel],
        packages,
        gateway=rattler.Gateway(cache_dir=Path(downloads, "index")),
        virtual_packages=rattler.VirtualPackage.detect(),
    )
    await rattler.install(
        records,
        folder,
        alternative_target_prefix=prefix,
        cache_dir=Path(downloads, "packages"),
        show_progress=False,
    )


if __name__ == "__main__":
    status = 0
    try:
        asyncio.run(install(*sys.argv[1:]))
    except Exception as error:  # rattler's errors share no other base class.
        status = 1
        print(error, file=sys.stderr, flush=True)
    # rattler's own threads may still be running, and can crash Python while it shuts down.
    os._exit(status)
