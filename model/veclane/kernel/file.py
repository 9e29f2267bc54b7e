"""The kernel file.

Nothing in it is compressed, so what it takes to open one is in proportion to its size. Version 1
is laid out as follows, with little-endian integers.

======  ============================================================================
Bytes   Contents
======  ============================================================================
12      `MAGIC`
4       The format's version
8       Length of the whole file
8       Length of the manifest
        The manifest, a JSON object whose keys `manifest` describes
        For each command: the number of its origin (4), its length (4) and its packet
        For each stored page of UB, then of GM: its number (8) and its 4,096 bytes
32      SHA-256 of everything before it
======  ============================================================================

A page that is not stored holds zeros.
"""

import hashlib
import os
import struct
from collections.abc import Iterator
from typing import BinaryIO

from veclane.io.atomic import atomic_write
from veclane.isa.command import Command, MemoryBody
from veclane.isa.sparse import PAGE_BYTES, SparseMemory

from . import manifest
from .recording import Recording
from .tensor import Owner

#: As in PNG, the first and last bytes show up a transfer that took the file for text.
MAGIC = b"\x89veclane\r\n\x1a\n"
VERSION = 1
MAX_MANIFEST_BYTES = 64 << 20

#: The magic and the version, which every version starts with.
_SIGNATURE = struct.Struct(f"<{len(MAGIC)}sI")
#: Bytes in the whole file, and in the manifest.
_LENGTHS = struct.Struct("<QQ")
#: Before a packet: the number of its origin, and its length.
_COMMAND = struct.Struct("<II")
#: Before a page: its number.
_PAGE = struct.Struct("<Q")
_PREAMBLE_BYTES = _SIGNATURE.size + _LENGTHS.size
_DIGEST_BYTES = hashlib.sha256().digest_size

Chunk = bytes | bytearray


def write(recording: Recording, path: str | os.PathLike[str]) -> None:
    numbers = {origin: n for n, origin in enumerate(dict.fromkeys(recording.origins))}
    text = manifest.encode(recording, list(numbers))
    _require_small(len(text))
    body: list[Chunk] = [text]
    for command, origin in zip(recording.commands, recording.origins, strict=True):
        packet = command.encode()
        body.append(_COMMAND.pack(numbers[origin], len(packet)) + packet)
    body += [*_page_chunks(recording.ub), *_page_chunks(recording.gm)]
    total = _PREAMBLE_BYTES + sum(map(len, body)) + _DIGEST_BYTES

    digest = hashlib.sha256()
    with atomic_write(path) as file:
        for chunk in _SIGNATURE.pack(MAGIC, VERSION), _LENGTHS.pack(total, len(text)), *body:
            digest.update(chunk)
            file.write(chunk)
        file.write(digest.digest())


def is_kernel_file(path: str | os.PathLike[str]) -> bool:
    """Whether the file starts as one that `Kernel.save` wrote."""
    with open(path, "rb") as file:
        return file.read(len(MAGIC)) == MAGIC


def _page_chunks(memory: SparseMemory) -> Iterator[Chunk]:
    for number in sorted(memory.pages):
        yield _PAGE.pack(number)
        yield memory.pages[number]


def _require_small(manifest_bytes: int) -> None:
    if manifest_bytes > MAX_MANIFEST_BYTES:
        raise ValueError(
            f"the list of tensors and source lines takes {manifest_bytes} bytes, "
            f"and a kernel file's limit is {MAX_MANIFEST_BYTES}"
        )


def read(owner: Owner, path: str | os.PathLike[str]) -> Recording:
    name = os.fspath(path)
    with open(name, "rb") as file:
        manifest_bytes, body = _checked_body(name, file)
    try:
        return _parse(owner, manifest_bytes, _Cursor(body))
    except (ValueError, TypeError) as error:
        raise ValueError(f"{name} is not a valid kernel file: {error}") from None


def _checked_body(name: str, file: BinaryIO) -> tuple[int, memoryview]:
    """The manifest's length, and what lies between the preamble and a checksum that matches."""
    preamble = file.read(_PREAMBLE_BYTES)
    if not preamble:
        raise ValueError(f"{name} is empty, so it is not a veclane kernel file")
    if not MAGIC.startswith(preamble[: len(MAGIC)]):
        if MAGIC.strip(b"\x89\r\n\x1a") in preamble and not preamble.isascii():
            raise ValueError(f"{name} is a damaged kernel file: was it copied or edited as text?")
        raise ValueError(f"{name} is not a veclane kernel file")
    if len(preamble) >= _SIGNATURE.size:
        _, version = _SIGNATURE.unpack_from(preamble)
        if version > VERSION:
            raise ValueError(
                f"{name} has format version {version}, which is newer than version {VERSION} "
                "that this veclane reads: upgrade veclane"
            )
        if version < 1:
            raise ValueError(f"{name} is damaged: there is no format version {version}")
    if len(preamble) < _PREAMBLE_BYTES:
        raise ValueError(f"{name} is truncated: it ends after {len(preamble)} bytes")

    total, manifest_bytes = _LENGTHS.unpack_from(preamble, _SIGNATURE.size)
    if file.seekable():
        _require_length(name, os.fstat(file.fileno()).st_size, total)
    rest = memoryview(file.read())
    _require_length(name, len(preamble) + len(rest), total)
    body = rest[:-_DIGEST_BYTES]
    digest = hashlib.sha256(preamble)
    digest.update(body)
    if digest.digest() != rest[-_DIGEST_BYTES:]:
        raise ValueError(f"{name} is damaged: its checksum does not match its contents")
    return manifest_bytes, body


def _require_length(name: str, actual: int, stated: int) -> None:
    if actual != stated:
        problem = "truncated" if actual < stated else "damaged"
        raise ValueError(f"{name} is {problem}: it has {actual} bytes, and should have {stated}")


class _Cursor:
    """Reads a buffer from its start, and never past its end."""

    def __init__(self, data: memoryview) -> None:
        self.rest = data

    def take(self, size: int) -> memoryview:
        if size > len(self.rest):
            raise ValueError("it holds less than its manifest lists")
        taken, self.rest = self.rest[:size], self.rest[size:]
        return taken

    def unpack(self, layout: struct.Struct) -> tuple[int, ...]:
        return layout.unpack(self.take(layout.size))


def _parse(owner: Owner, manifest_bytes: int, cursor: _Cursor) -> Recording:
    _require_small(manifest_bytes)
    listed = manifest.decode(owner, bytes(cursor.take(manifest_bytes)))
    recording, progress = listed.recording, listed.recording.progress
    for number in range(listed.commands):
        origin, length = cursor.unpack(_COMMAND)
        if origin >= len(listed.origins):
            raise ValueError(f"command {number} has no origin")
        command = Command.decode(bytes(cursor.take(length)))
        if isinstance(command.body, MemoryBody) and command.body.allocation_end > progress.gm_end:
            raise ValueError(f"command {number} works on GM past the last tensor")
        recording.commands.append(command)
        recording.origins.append(listed.origins[origin])
    recording.ub = _read_pages(cursor, listed.ub_pages, progress.ub_end)
    recording.gm = _read_pages(cursor, listed.gm_pages, progress.gm_end)
    if cursor.rest:
        raise ValueError("it holds more than its manifest lists")
    return recording


def _read_pages(cursor: _Cursor, count: int, end: int) -> SparseMemory:
    memory = SparseMemory()
    for _ in range(count):
        (number,) = cursor.unpack(_PAGE)
        page = bytearray(cursor.take(PAGE_BYTES))
        allocated = end - number * PAGE_BYTES
        if number in memory.pages or allocated <= 0 or any(page[allocated:]):
            raise ValueError(f"page {number} is repeated or holds data past the last tensor")
        memory.pages[number] = page
    return memory
