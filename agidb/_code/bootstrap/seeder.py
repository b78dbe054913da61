"""Storing the seeds that are new, and superseding those that have been edited or removed."""

import hashlib
import os
from collections import Counter
from collections.abc import Callable, Collection
from functools import partial
from pathlib import Path
from typing import Any

from agidb._base.arguments import Progress
from agidb._code.bootstrap import commits, documents, symbols, tasks
from agidb._code.bootstrap.seed import COMMIT, DECISION, OVERVIEW, SECTION, TASK, Seed
from agidb._code.memories import OUTLINE
from agidb._code.repository import Repository
from agidb._context import Context
from agidb._store.forgetting import tombstones
from agidb._store.tables import episodes
from agidb._store.tables.episodes import REMOVED, Seeded, seeded
from agidb.types.code import BootstrapReport, Skipped

SOURCE = "bootstrap"


class Seeding:
    def __init__(
        self,
        context: Context,
        observe_many: Callable[..., list[str]],
        supersede: Callable[..., str],
    ) -> None:
        self._context, self._observe_many, self._supersede = context, observe_many, supersede

    def run(
        self,
        repository: Repository,
        most_commits: int,
        with_symbols: bool,
        changed: Collection[str] | None,
        dry_run: bool,
        include_forgotten: bool,
        progress: Progress,
    ) -> BootstrapReport:
        if not dry_run:
            self._context.store.require_writable()
        root = repository.root
        # Several repositories may share a namespace. Either of these tells one from the others.
        names = {"folder": os.fspath(root), "history": commits.first_commit(root)}
        origin = {key: _digest(name) for key, name in names.items() if name}
        stored = self._stored(origin)
        paths = None
        if changed is not None:
            kinds = {str(row.metadata.get(SOURCE)) for row in stored.values()}
            if not stored:
                return BootstrapReport(root, 0, 0, 0, 0, 0, 0, ())
            paths = {*changed, *_came_or_went(root, stored.values())}
            with_symbols &= OUTLINE in kinds
            most_commits *= (
                COMMIT in kinds or _place(Seed(OVERVIEW, "", commits.LATEST, "")) in stored
            )

        def is_wanted(path: str) -> bool:
            return paths is None or path in paths

        skipped: list[Skipped] = []
        seeds = [*documents.documents(root, skipped, is_wanted)]
        seeds += tasks.tasks(root, skipped, is_wanted)
        if with_symbols:
            seeds += repository.ask(partial(symbols.outlines, is_wanted=is_wanted))
        try:
            history = [*commits.commits(root, most_commits)] if most_commits else []
            seeds += [*history, *map(commits.latest, history[-1:])]
        except commits.NoHistoryError as error:
            skipped.append(Skipped("commits", str(error)))

        wanted = {_place(seed): seed for seed in seeds}
        new = [seed for place, seed in wanted.items() if place not in stored]
        edited = [
            (stored[place].id, seed, _metadata(seed, origin))
            for place, seed in wanted.items()
            if place in stored and _is_edited(stored[place], seed)
        ]
        new, forgotten = self._not_yet_stored(new, origin, include_forgotten)
        skipped += [Skipped("memories", f"each of {n:,} {why}") for why, n in forgotten.items()]
        unchanged = len(wanted) - len(new) - len(edited) - forgotten.total()
        kinds = {SECTION, DECISION, TASK, *[OUTLINE] * with_symbols}
        gone = (old for place, old in stored.items() if place not in wanted)
        gone = (old for old in gone if is_wanted(old.metadata.get("path", "")))
        unread = {one.path for one in skipped}
        edited += [_removal(old) for old in gone if _was_removed(old, kinds, unread)]
        if not dry_run:
            self._write([self._item(seed, origin, root.name) for seed in new], edited, progress)
        counts = Counter(seed.kind for seed in new)
        return BootstrapReport(
            root=root,
            sections=counts[SECTION],
            decisions=counts[DECISION],
            commits=counts[COMMIT],
            outlines=counts[OUTLINE],
            superseded=len(edited),
            unchanged=unchanged,
            skipped=tuple(skipped),
            tasks=counts[TASK],
        )

    def _stored(self, origin: dict[str, str]) -> dict[str, Seeded]:
        with self._context.read_own() as snapshot:
            rows = seeded(snapshot, SOURCE)
        own = (row for row in rows if any(row.metadata.get(key) == origin[key] for key in origin))
        return {str(row.metadata.get("place")): row for row in own}

    def _not_yet_stored(
        self, seeds: list[Seed], origin: dict[str, str], include_forgotten: bool
    ) -> tuple[list[Seed], Counter[str]]:
        """Drop seeds that the commit hook stored or that were forgotten, counting the latter."""
        keys = [_keys(seed, origin) for seed in seeds]
        with self._context.read_own() as snapshot:
            checked = [] if include_forgotten else [key for own in keys for key in own]
            gone = tombstones.forgotten_keys(snapshot, checked)
            kept = [seed for seed, own in zip(seeds, keys, strict=True) if gone.isdisjoint(own)]
            untold = [s for s in kept if not (s.hook_key and episodes.by_key(snapshot, s.hook_key))]
            barred = (min(gone.intersection(own)) for own in keys if not gone.isdisjoint(own))
            return untold, Counter(tombstones.why_skipped(snapshot, key) for key in barred)

    def _item(self, seed: Seed, origin: dict[str, str], project: str) -> dict[str, Any]:
        """Return `observe`'s arguments, keyed against races. A document's "we" is its project."""
        speaker = seed.speaker or project.encode(errors="replace").decode().strip() or SOURCE
        return {
            "text": seed.text,
            "at": seed.at,
            "speaker": speaker,
            "source": SOURCE,
            "facts": seed.facts,
            "metadata": _metadata(seed, origin),
            "key": _key(seed, origin),
        }

    def _write(
        self,
        items: list[dict[str, Any]],
        edited: list[tuple[str, Seed, dict[str, str]]],
        progress: Progress,
    ) -> None:
        total = len(items) + len(edited)
        progress(0, total)
        self._observe_many(items, progress=lambda done: progress(done, total))
        for done, (id, seed, metadata) in enumerate(edited, len(items) + 1):
            change = REMOVED if metadata["digest"] == REMOVED else "edited"
            reason = f"{change} in the repository"
            self._supersede(id, seed.text, reason=reason, facts=seed.facts, metadata=metadata)
            progress(done, total)


def _came_or_went(root: Path, stored: Collection[Seeded]) -> set[str]:
    """Return the files that have gone or come back, as after a pull or a change of branch."""
    known = {row.metadata["path"] for row in stored if row.metadata.get("path")}
    present = {row.metadata.get("path") for row in stored if row.metadata.get("digest") != REMOVED}
    return {path for path in known if os.path.isfile(root / path) != (path in present)}


def _is_edited(old: Seeded, seed: Seed) -> bool:
    return seed.kind != COMMIT and old.metadata.get("digest") != _digest(seed.text)


def _was_removed(old: Seeded, kinds: set[str], unread: set[str]) -> bool:
    told = old.metadata
    is_noted = told.get("digest") == REMOVED
    return told.get(SOURCE) in kinds and told.get("path") not in unread and not is_noted


def _removal(old: Seeded) -> tuple[str, Seed, dict[str, str]]:
    """Return a short note to supersede a removed section, which recall treats as no answer."""
    path, kind = old.metadata["path"], old.metadata[SOURCE]
    note = Seed(kind, path, "", f"{path}: an earlier {kind} was removed.", facts=())
    return old.id, note, old.metadata | {"digest": REMOVED}


def _metadata(seed: Seed, origin: dict[str, str]) -> dict[str, Any]:
    told: dict[str, Any] = {SOURCE: seed.kind, "path": seed.path, "place": _place(seed)}
    if seed.stands_for:
        told["stands_for"] = _keys(seed.stands_for, origin)
    return told | {"digest": _digest(seed.text)} | origin


def _key(seed: Seed, origin: dict[str, str]) -> str:
    return f"{SOURCE}:{_digest(ascii(_metadata(seed, origin)))}"


def _keys(seed: Seed, origin: dict[str, str]) -> list[str]:
    """Return each key under which it may be stored."""
    return [_key(seed, origin), *filter(None, [seed.hook_key])]


def _place(seed: Seed) -> str:
    return _digest(f"{seed.kind}\n{seed.path}\n{seed.place}")


def _digest(text: str) -> str:
    return hashlib.blake2b(text.encode(errors="replace"), digest_size=8).hexdigest()
