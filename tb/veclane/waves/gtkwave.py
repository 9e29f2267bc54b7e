"""GTKWave's save file, and the translate files that it names."""

import os
import shlex
from io import StringIO
from math import log2
from pathlib import Path
from string import ascii_lowercase

from vcd.gtkw import GTKWSave, make_translation_filter

from .wave_config import WaveConfig

SUFFIX = ".gtkw"
TABLES_SUFFIX = ".names"

_WINDOW = (1600, 1000)
_NAMES_PIXELS = 260
#: What is left of the window for the waves.
_WAVES_PIXELS = 1300
#: At a zoom of ``z``, a unit of time takes ``2 ** z`` times as many pixels.
_PIXELS_AT_ZOOM_0 = 200


def command_line(dump: Path) -> str:
    """What to type to open a dump with its save file."""
    return shlex.join(["gtkwave", os.path.abspath(dump.with_suffix(SUFFIX))])


def files(config: WaveConfig, dump: Path) -> dict[Path, str]:
    """``dump`` is absolute. GTKWave follows the files if they are all moved together."""
    path, folder = dump.with_suffix(SUFFIX), dump.with_suffix(TABLES_SUFFIX)
    text, tables = StringIO(), {}
    save = GTKWSave(text)
    save.dumpfile(str(dump))
    save.savefile(str(path))
    _frame(save, config)
    for group, traces in config.groups.items():
        with save.group(group):
            for label, _, signal, is_decimal, table, names in traces:
                file = folder / f"{table}.txt"
                if names:
                    tables[file] = make_translation_filter(list(names.items()), "dec") + "\n"
                save.trace(
                    signal.full_name + (f"[{signal.width - 1}:0]" if signal.width > 1 else ""),
                    alias=label,
                    datafmt="dec" if is_decimal else "hex",
                    translate_filter_file=str(file) if names else None,
                )
    return {**tables, path: text.getvalue()}


def _frame(save: GTKWSave, config: WaveConfig) -> None:
    """The window, the time in view and the markers, of which there is one for each letter."""
    markers = dict(zip(ascii_lowercase, config.nearest_markers(len(ascii_lowercase)), strict=False))
    zoom = log2(_WAVES_PIXELS / _PIXELS_AT_ZOOM_0 / len(config.viewport))
    save.timestart(config.viewport.start)
    save.size(*_WINDOW)
    times: dict = {letter: marker.time for letter, marker in markers.items()}
    save.zoom_markers(zoom, config.cursor, **times)
    for letter, marker in markers.items():
        print(f"[markername] {letter.upper()}{marker.label}", file=save.file)
    save.signals_width(_NAMES_PIXELS)
    save.sst_expanded(False)
