"""Points of the cache, the write combiner and the bus."""

from collections.abc import Iterator

from veclane.isa.config import Config, has_loader
from veclane.isa.sparse import PAGE_BYTES

from ..point import CoverPoint, Past, fires, handshake, several, sizes
from .commands import generators

_UNITS = ("reader", "writer")
_REQUESTS = {"read": "m_axi_ar", "write": "m_axi_aw"}
#: AXI4's limit.
_MAX_BEATS = 256


def points(config: Config) -> Iterator[CoverPoint | Past]:
    yield from _lookups(config)
    yield from _kept_lines(config)
    yield from _loader(config)
    yield from _combiner(config)
    yield from _bursts(config)


def _lookups(config: Config) -> Iterator[CoverPoint | Past]:
    def outcomes(unit: str) -> dict[str, str]:
        access = f"{unit}.lookup.o__payload"
        found = {"miss": f"{access}.replace && !{access}.occupied"}
        if config.cache_lines:
            found["hit"] = f"|({access}.served & ~{access}.fresh)"
            found["miss with eviction"] = f"{access}.replace && {access}.occupied"
        return found

    accesses = {unit: fires(f"{unit}.lookup.o") for unit in _UNITS}
    yield CoverPoint(
        "cache.lookup",
        "unit, outcome, size",
        "1",
        accesses,
        outcomes,
        lambda unit, _: sizes(f"{unit}.lookup.o__payload.size"),
    )

    def interactions(unit: str) -> dict[str, str]:
        lookup = f"{unit}.lookup"
        found = {
            "share a new line": several(f"{lookup}.fresh"),
            "miss different lines": f"{lookup}.missing != {lookup}.fresh",
        }
        if config.cache_lines:
            conflicts = f"{lookup}.missing & ~{lookup}.fresh & {lookup}.in_set"
            found["miss different lines of one set"] = f"|({conflicts})"
            replaced = f"{lookup}.hitting & {lookup}.in_set"
            found["one replaces the line that another hits"] = f"|({replaced})"
        return found

    if config.lanes > 1:
        resolving = {unit: f"{unit}.lookup.go" for unit in _UNITS}
        yield CoverPoint(
            "cache.lanes", "unit, what the lanes of a group do", "1", resolving, interactions
        )
    if not config.cache_lines:
        return

    for unit in _UNITS:
        access = f"{unit}.lookup.o__payload"
        brings = f"{accesses[unit]} && {access}.replace"
        yield Past(f"{unit}_line", f"{access}.line", brings, config.address_bits)
        ends = f"{accesses[unit]} && {access}.end"
        yield Past(f"{unit}_ended", f"{access}.end", f"{brings} || {ends}")
    yield CoverPoint(
        "cache.invalidation",
        "unit, what the end of a command leads to",
        "1",
        dict.fromkeys(_UNITS, "1"),
        lambda unit: {
            "its last line is missed again": f"{accesses[unit]} && past.{unit}_ended"
            f" && {unit}.lookup.o__payload.replace"
            f" && {unit}.lookup.o__payload.line == past.{unit}_line",
            "the epoch wraps": f"{unit}.lookup.tags.expire && &{unit}.lookup.tags.epoch",
        },
    )


def _kept_lines(config: Config) -> Iterator[CoverPoint | Past]:
    if not config.cache_lines:
        return
    kept = "dispatcher.kept_lines"
    caches, forgets = f"{kept}.reads && {kept}.caches", f"{kept}.forget"
    yield (faulted := Past("lines_forgotten", forgets, f"{caches} || {forgets}"))
    yield (cached := Past("lines_cached", "1", caches))
    lost = f"{kept}.is_same && !{kept}.is_current && {cached}"
    yield CoverPoint(
        "cache.kept",
        "the lines that a gather asks to keep",
        f"{caches} && {kept}.keeps",
        {
            "are kept": f"!{kept}.expire",
            "are of other pages": f"{kept}.is_current && !{kept}.is_same",
            "were written by the lane": f"{lost} && !{faulted}",
            "were lost in a fault": f"{lost} && {faulted}",
        },
    )


def _loader(config: Config) -> Iterator[CoverPoint]:
    if not has_loader(config):
        return
    strobe, writes = "reader.direct_tile__payload.strobe", fires("reader.direct_tile")
    events = {"writes a whole word": f"{writes} && &{strobe}"}
    events["writes part of a word"] = f"{writes} && !(&{strobe})"
    if config.commands_in_flight > 1:
        oldest = "reader.reorder.slots1.o__payload == reader.reorder.head"
        events["overtakes an earlier command"] = f"reader.loader.path__done && !({oldest})"
    yield CoverPoint("loader.events", "what the loader does", "1", events)


def _combiner(config: Config) -> Iterator[CoverPoint | Past]:
    request, arrives = "writer.lookup.i__payload", fires("writer.lookup.i")
    latest = f"{{{request}.live[0], {request}.address.0}}"
    yield (earlier := Past("written", latest, arrives, config.address_bits + 1))
    writes = fires("writer.control__job")
    start = "writer.control__job__payload.rules.allocation_start"
    yield (table := Past("written_table", start, writes, config.address_bits))
    busy = "dispatcher.writer_scoreboard.busy"
    duplicates = {"consecutive groups": f"{arrives} && {request}.live[0] && {earlier} == {latest}"}
    if config.commands_in_flight > 1:
        same = f"{table} == {start}"
        duplicates["commands in flight, to one allocation"] = f"{writes} && {busy} && {same}"
    if config.lanes > 1:
        same = f"{request}.address.0 == {request}.address.1"
        duplicates["two lanes of a group"] = f"{arrives} && &{request}.live[1:0] && {same}"
    yield CoverPoint("combiner.duplicates", "the writers of one place", "1", duplicates)

    strobe = "veclane.m_axi_wstrb"
    starts = f"({strobe} & ~({strobe} << 1))"
    yield CoverPoint(
        "combiner.strobes",
        "bytes of a write beat",
        handshake("m_axi_w"),
        {
            "all": f"&{strobe}",
            "one": f"|{strobe} && !{several(strobe)}",
            **({"with gaps": several(starts)} if config.lanes > 1 or config.cache_lines else {}),
        },
    )
    if not config.cache_lines:
        return
    bank = "writer.combiner.bank0"
    evicts = "writer.directory.known_valid && writer.directory.evicts"
    events = {
        "eviction": f"{evicts} && |writer.directory.known_fresh",
        "flush at the end": f"{evicts} && writer.directory.known_fresh == 0",
    }
    if config.cache_lines > 2:
        events["write around the lines"] = (
            f"{fires('writer.lookup.o')} && writer.lookup.o__payload.no_allocate"
        )
    if config.lanes > 1:
        events["bank conflict"] = f"{bank}.cut__valid && !{bank}.is_last && !{bank}.acts"
        events["lanes wait for an eviction"] = (
            f"{bank}.cut__valid && !{bank}.is_last && {bank}.acts"
        )
    yield CoverPoint("combiner.scheduler", "what the write combiner does", "1", events)


def _bursts(config: Config) -> Iterator[CoverPoint]:
    longest = min(_MAX_BEATS, PAGE_BYTES // config.bus_bytes)
    bursts = {way: handshake(channel) for way, channel in _REQUESTS.items()}

    def lengths(way: str) -> dict[str, str]:
        more = f"veclane.{_REQUESTS[way]}len"
        return {
            "one beat": f"{more} == 0",
            "several": f"{more} > 0 && {more} < {longest - 1}",
            "the longest": f"{more} == {longest - 1}",
        }

    yield CoverPoint("burst.length", "direction, length", "1", bursts, lengths)

    def top_bits(way: str) -> dict[str, str]:
        top = f"veclane.{_REQUESTS[way]}addr[{config.address_bits - 1}]"
        return {bit: f"{top} == {bit}" for bit in "01"}

    yield CoverPoint("burst.address", "direction, highest address bit", "1", bursts, top_bits)

    cutters = {user: f"{name}.bursts" for user, name in generators(config).items()}

    def rows(user: str) -> dict[str, str]:
        cut, beat = f"{cutters[user]}.cut__payload", f"{cutters[user]}.o__payload.beat"
        in_page = f"{cut}.address.0 % {PAGE_BYTES}"
        return {
            "starts inside a word": f"{beat} && {cut}.opens && |{cut}.offset",
            "ends inside a word": f"{beat} && {cut}.closes && !(&{cut}.stop)",
            "lies inside one word": f"{beat} && {cut}.opens && {cut}.closes",
            "is split at 4 KiB": f"{beat} && !{cut}.opens && {in_page} < {config.bus_bytes}",
            "is skipped": f"{cut}.run && !{beat}",
        }

    yield CoverPoint(
        "burst.row",
        "address generator, a contiguous row that",
        "1",
        {user: fires(f"{cutter}.o") for user, cutter in cutters.items()},
        rows,
    )
