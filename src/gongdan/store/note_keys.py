"""The keys of notes, and making them anew when the rules for "the same text" have changed.

New rules may give two notes one key. The later note takes it, and the other stays beside it as a
twin: listed, exported and trained on as before, and replaced along with it.
"""

import json
from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Any

from sqlalchemy import Connection, bindparam, func, select

from gongdan.store.bulk import insert_rows
from gongdan.store.schema import MARK, NOTE_KINDS, earlier, notes
from gongdan.text.identity import text_keys

TWIN = "zz"  # starts a twin's key, which therefore sorts after every digest


def keys_of(kind: str, values: Sequence[Mapping[str, Any]]) -> list[str]:
    """The key that each note gets by today's rules; empty if its text has no words."""
    if kind != MARK:
        return text_keys([value["text"] for value in values])
    queries = text_keys([value["query"] for value in values])
    return [key and f"{key} {value['case_id']}" for key, value in zip(queries, values, strict=True)]


def shared_key(key: str) -> str:
    """For a twin, the key that it shares with another note; for any other note, its own."""
    return key.partition(":")[2] if key.startswith(TWIN) else key


def key_anew(connection: Connection) -> None:
    """Key every note, and every entry for one in the history, from its stored text."""
    for kind in NOTE_KINDS:
        _key_kind_anew(connection, kind)


def _key_kind_anew(connection: Connection, kind: str) -> None:
    query = select(notes).where(notes.c.kind == kind).order_by(notes.c.place)
    present = connection.execute(query).all()
    query = select(earlier).where(earlier.c.kind == kind).order_by(*earlier.primary_key)
    history = connection.execute(query).all()
    key_for = _new_keys(kind, [(row.key, row.value) for row in (*history, *present) if row.value])

    connection.execute(notes.delete().where(notes.c.kind == kind))
    insert_rows(connection, notes, ((kind, key_for[r.key, r.value], *r[2:]) for r in present))

    entries, values = defaultdict(list), defaultdict(list)
    for row in history:
        entries[row.key].append(row)
        values[row.key].append(row.value)
    now = {row.key: row.value for row in present}
    moved, parted = [], []
    for old, rows in entries.items():
        for row, pair in zip(rows, pairwise([*values[old], now.get(old)]), strict=True):
            keys = [key_for[old, value] for value in pair if value] or [old]
            moved.append({"at_change": row.change, "at_place": row.place, "key": keys[0]})
            # The two texts no longer count as one, so this becomes a removal and an addition.
            if keys[0] != keys[-1]:
                parted.append((row.change, keys[-1]))
    if moved:
        at = earlier.c.change == bindparam("at_change"), earlier.c.place == bindparam("at_place")
        connection.execute(earlier.update().where(*at), moved)
    for change, key in parted:
        last = select(func.max(earlier.c.place)).where(earlier.c.change == change)
        place = connection.execute(last).scalar_one() + 1
        insert_rows(connection, earlier, [(change, place, kind, key, None)])


def _new_keys(kind: str, stored: list[tuple[str, str]]) -> dict[tuple[str, str], str]:
    """The new key of each (old key, value), which are given oldest first."""
    wanted = keys_of(kind, [json.loads(value) for _, value in stored])
    claims: dict[str, dict[str, int]] = defaultdict(dict)
    new = {}
    for (old, value), key in zip(reversed(stored), reversed(wanted), strict=True):
        key = key or shared_key(old)
        rank = claims[key].setdefault(old, len(claims[key]))
        new[old, value] = f"{TWIN}{rank}:{key}" if rank else key
    return new
