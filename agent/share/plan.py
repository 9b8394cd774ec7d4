"""What one note file changes in its author's copy on the server. Pure, and a second time it changes nothing."""

from collections.abc import Sequence, Set
from typing import NamedTuple

from .entries import NotePart, entry_keys, joined, keys, render, without


class Memo(NamedTuple):
    """What this machine remembers of one file."""

    mine: frozenset[str] = frozenset()
    """The units that it put on the server. It withdraws no others."""
    seen: frozenset[str] = frozenset()
    """Entries of its file that came from elsewhere. It does not bring them back once they are withdrawn."""
    parked: frozenset[str] = frozenset()
    """Units that it sent from another git branch. They are its own again when they turn up."""
    dropped: frozenset[str] = frozenset()
    """Units that it has withdrawn. Another branch may still hold them."""
    settled: str = ""
    """Names the local and the server's file as they were when nothing was left to do."""


class FilePlan(NamedTuple):
    text: str | None
    """The server's new file, "" to delete it, None to leave it."""
    added: int
    before: Memo
    """To be saved before the push, so that a crash right after it cannot disown what was sent."""
    after: Memo


def after_switch(memo: Memo, local: Sequence[NotePart]) -> Memo:
    """Adjust the memo after a git branch switch, so that its entries count as neither deleted nor new."""
    here, sent = keys(local), memo.mine | memo.parked
    return memo._replace(mine=sent & here, parked=sent - here, seen=memo.seen | (memo.dropped & here))


def plan(local: Sequence[NotePart], server: Sequence[NotePart], foreign: Set[str], memo: Memo) -> FilePlan:
    """`foreign` are the keys of entries that other authors wrote."""
    here, there, entries = keys(local), keys(server), entry_keys(local)
    memo = memo._replace(mine=memo.mine | (memo.parked & here), parked=memo.parked - here)
    elsewhere = (entries & (foreign | there | memo.seen)) - memo.mine
    new = entries - elsewhere - there
    # A frame goes along only with entries of our own, and a header does not keep displacing another machine's.
    frame = {unit.key for unit in local if not unit.is_entry} - there if entries - elsewhere else set[str]()
    headers = {unit.key for unit in server if unit.kind == "header"}
    if headers - memo.mine:
        frame -= {unit.key for unit in local if unit.kind == "header" and (unit.key in memo.mine or not new)}
    withdrawn = _withdrawn(server, memo.mine - here)
    sent = memo.mine | new | frame
    before = Memo(sent, frozenset(elsewhere), memo.parked, memo.dropped)
    after = before._replace(mine=sent & here, dropped=(memo.dropped | withdrawn) - (sent & here))
    if not (new or frame or withdrawn):
        return FilePlan(None, 0, before, after)
    units = joined(without(server, withdrawn), local, new | frame)
    text = "".join(unit.text for unit in local) if keys(units) == here else render(units)
    added = sum(unit.key in new and not unit.text.startswith("<!--") for unit in local)
    return FilePlan(text if entry_keys(units) else "", added, before, after)


def _withdrawn(server: Sequence[NotePart], dropped: Set[str]) -> set[str]:
    """Return the keys to remove. A header, heading or table head stays while it has entries under it."""
    withdrawn: set[str] = set()
    in_table = in_section = in_file = False
    for unit in reversed(server):
        needed = {"table head": in_table, "heading": in_section, "header": in_file}.get(unit.kind, False)
        if unit.key in dropped and not needed:
            withdrawn.add(unit.key)
        stays = unit.is_entry and unit.key not in dropped
        in_table = unit.kind == "row" and (in_table or stays)
        in_section = unit.kind != "heading" and (in_section or stays)
        in_file |= stays
    return withdrawn
