"""Episodes' media files, their signatures and encoders, and the calibration of surprise."""

import json
import os
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import astuple, replace
from pathlib import PurePath
from typing import NamedTuple

from agidb._base.instants import Calendar
from agidb._store.store import AMONG, Snapshot, Transaction, marks
from agidb.types.media import Calibration, Media, MediaKind, Role

OF_EPISODE = """(
    SELECT json_group_array(json_array(kind, path, sha256, bytes, duration_s, silent, transcript))
    FROM media WHERE episode = e.seq HAVING count(*))"""
"""A column for a query of `episodes e`, which `parsed` reads."""

RoleRow = tuple[int, int, str, bytes]
"""An episode, its first slot, an encoder and its signatures."""

_SETTING = "{}_encoder"
_ENCODED = (Role.VIDEO, Role.AUDIO, Role.TEXT)


class Percept(NamedTuple):
    role: str
    encoder: str
    signatures: bytes
    """The signature of the whole, and then one for each part."""


def parsed(column: str | None) -> tuple[Media, ...]:
    if not column:
        return ()
    given = {row[0]: Media(*row) for row in json.loads(column)}
    found = ((kind, given[kind]) for kind in MediaKind if kind in given)
    return tuple(
        replace(one, kind=kind, silent=bool(one.silent), path=one.path and _from_home(one.path))
        for kind, one in found
    )


def _from_home(path: str) -> str:
    return os.path.normpath(os.path.expanduser(path)) if path.startswith("~/") else path


def _within_home(path: str) -> str:
    """Write the home folder as `~`, so that the path holds on other devices and names no user."""
    home = PurePath(os.path.expanduser("~"))
    is_inside = home != home.parent and PurePath(path).is_relative_to(home)
    return f"~/{PurePath(path).relative_to(home).as_posix()}" if is_inside else path


def hashes(media: Iterable[Media]) -> str:
    """Return the files' hashes as one text, which tells apart episodes with the same words."""
    return " ".join(sorted(one.sha256 for one in media))


def hashes_column(prefix: str = "") -> str:
    """Return SQL for `hashes`, in a query of `episodes e` or of its shadow."""
    joined = "group_concat(sha256, ' ' ORDER BY sha256)"
    return f"(SELECT {joined} FROM {prefix}media WHERE episode = e.seq)"


def add(transaction: Transaction, episode: int, medium: Media) -> bool:
    """Store an episode's medium, and return whether it is new."""
    row = astuple(replace(medium, path=medium.path and _within_home(medium.path)))
    transaction.run("INSERT OR IGNORE INTO media VALUES (?, ?, ?, ?, ?, ?, ?, ?)", episode, *row)
    return bool(transaction.connection.changes())


def set_percept(transaction: Transaction, episode: int, percept: Percept) -> None:
    transaction.run("INSERT OR REPLACE INTO percepts VALUES (?, ?, ?, ?)", episode, *percept)


def percepts_of(snapshot: Snapshot, episode: int) -> dict[str, Percept]:
    rows = snapshot.rows(
        "SELECT role, encoder, signatures FROM percepts WHERE episode = ?", episode
    )
    return {row[0]: Percept._make(row) for row in rows}


def in_role(snapshot: Snapshot, role: str) -> Iterator[RoleRow]:
    return snapshot.stream(
        "SELECT seq, first_slot, encoder, signatures FROM percepts"
        f" CROSS JOIN episodes ON seq = episode WHERE role = ? AND +{snapshot.in_spaces}",
        *(role, *snapshot.space_numbers),
    )


def with_hashes(snapshot: Snapshot, sha256s: Collection[str]) -> dict[int, int]:
    """Map each episode that refers to one of these files to its first slot."""
    return dict(
        snapshot.rows(
            "SELECT seq, first_slot FROM media CROSS JOIN episodes ON seq = episode"
            f" WHERE sha256 {AMONG} AND +{snapshot.in_spaces}",
            *(json.dumps(list(sha256s)), *snapshot.space_numbers),
        )
    )


def times_said(snapshot: Snapshot) -> list[int]:
    return snapshot.column(
        f"SELECT at FROM media CROSS JOIN episodes ON seq = episode WHERE +{snapshot.in_spaces}",
        *snapshot.space_numbers,
    )


def ids_of(snapshot: Snapshot, table: str, seqs: Collection[int]) -> dict[int, str]:
    return dict(
        snapshot.rows(f"SELECT seq, id FROM {table} WHERE seq {AMONG}", json.dumps([*seqs]))
    )


def signed_by_others(snapshot: Snapshot, encoders: Mapping[str, str]) -> list[tuple[int, str]]:
    """Return the seq and namespace of each episode whose media another encoder signed."""
    return snapshot.rows(
        "SELECT DISTINCT seq, (SELECT name FROM spaces WHERE space = e.space) FROM percepts"
        " CROSS JOIN episodes e ON seq = episode WHERE encoder != ? ->> role ORDER BY seq",
        json.dumps(encoders),
    )


def pinned(snapshot: Snapshot) -> dict[str, str]:
    """Return the store's encoder for each role that has been used."""
    roles = {_SETTING.format(role): role.value for role in _ENCODED}
    rows = snapshot.rows(
        f"SELECT name, value FROM settings WHERE name {AMONG}", json.dumps([*roles])
    )
    return {roles[name]: encoder for name, encoder in rows}


def pin(transaction: Transaction, role: str, encoder: str | None) -> None:
    name = _SETTING.format(role)
    transaction.run("DELETE FROM settings WHERE name = ?", name)
    if encoder:
        transaction.run("INSERT INTO settings VALUES (?, ?)", name, encoder)


def save_calibration(transaction: Transaction, calibration: Calibration | None) -> None:
    transaction.run("DELETE FROM calibrations WHERE space = ?", transaction.space)
    if calibration:
        row = (transaction.space, *astuple(calibration)[:-1], transaction.now)
        transaction.run(f"INSERT INTO calibrations VALUES ({marks(row)})", *row)


def stored_calibration(snapshot: Snapshot, calendar: Calendar) -> Calibration | None:
    """Return the threshold of surprise for media, in a snapshot of one namespace."""
    query = f"SELECT * FROM calibrations WHERE {snapshot.in_spaces}"
    if not (row := snapshot.value(query, *snapshot.space_numbers)):
        return None
    found = Calibration(*row[1:-1])
    return replace(found, measured=bool(found.measured), recorded_at=calendar.moment(row[-1]))
