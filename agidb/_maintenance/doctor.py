"""`db.doctor`: every check of a store, each with its repair."""

import json
import shlex
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from functools import partial
from typing import NamedTuple

from agidb._base.instants import instant_of
from agidb._base.masking import Masking
from agidb._context import Context
from agidb._encode.model_catalog import JUDGE, MODELS, hashes_of
from agidb._encode.model_files import ModelFiles
from agidb._floors.semantic.updates.detector import UNJUDGED
from agidb._forgetting.audit import verify_chain
from agidb._maintenance import encryption
from agidb._maintenance.compaction import copy_of_signatures
from agidb._maintenance.index_checks import Probes, index_problems, rebuild_index, text_problems
from agidb._maintenance.reindexing import Rebuild
from agidb._store import folder, integrity, times
from agidb._store.connections import failures_explained
from agidb._store.forgetting import reach, scrub
from agidb._store.forgetting.reasons import HOMES
from agidb._store.index.signatures import REBUILD
from agidb._store.integrity import REPAIR, RESTORE
from agidb._store.manifest import expected_manifest, update_manifest
from agidb._store.store import MAX_CLOCK_SKEW, Snapshot
from agidb._store.tables import audit, extractions, media, unrefined
from agidb._store.transfer import imported
from agidb.errors import DamagedStoreError, EncoderError
from agidb.types.maintenance import DoctorReport, Finding

_READERS_TIMEOUT_S = 5.0

_Result = tuple[str, Iterable[str]]
"""What was looked at, and the problems."""
# A clock that has lost its battery starts again from some year before this.
_EARLIEST_CREDIBLE = instant_of(datetime(2020, 1, 1, tzinfo=UTC))
_IDS_PER_COMMAND = 150  # Windows takes 8,191 characters
_WITH_IDS = ("episodes", "records", "frames", "traces")


class _Check(NamedTuple):
    examine: Callable[[Context], _Result]
    repair: Callable[[Context], object] | None = None


def examine(context: Context, repair: bool) -> DoctorReport:
    if repair:
        context.store.require_writable()
    findings = [_finding(context, name) for name in _CHECKS]
    if repair and findings[0].ok:  # what is derived from a damaged database would be no better
        findings = _repaired(context, findings)
    return DoctorReport(tuple(findings))


def _repaired(context: Context, findings: list[Finding]) -> list[Finding]:
    faulty = [finding.name for finding in findings if not finding.ok]
    repairs = dict.fromkeys(filter(None, (_CHECKS[name].repair for name in faulty)))
    if not repairs:
        return findings
    for mend in repairs:
        with failures_explained(context.store.path):
            mend(context)
    after = [_finding(context, finding.name) for finding in findings]
    after = [
        replace(new, repaired=tuple(p for p in old.problems if p not in new.problems))
        for old, new in zip(findings, after, strict=True)
    ]
    with context.write() as transaction:
        counts = {finding.name: len(finding.repaired) for finding in after if finding.repaired}
        audit.append(transaction, "repair", counts=counts)
    return after


def _finding(context: Context, name: str) -> Finding:
    try:
        with failures_explained(context.store.path):
            summary, problems = _CHECKS[name].examine(context)
    except (DamagedStoreError, EncoderError) as error:
        summary, problems = "could not be finished", [str(error)]
    except (ArithmeticError, LookupError, ValueError) as error:  # as damaged rows can cause
        problem = f"what is stored led to a {type(error).__name__}; {REPAIR}, or {RESTORE}"
        summary, problems = "could not be finished", [problem]
    return Finding(name, summary, tuple(problems))


def _database(context: Context) -> _Result:
    with context.read() as snapshot:
        problems = list(integrity.database_problems(snapshot))
    return "SQLite's pages, references, counts and texts", problems or list(text_problems(context))


def erasure_problems(context: Context) -> Iterator[str]:
    with context.read() as snapshot:
        count = integrity.pending_erasures(snapshot)
    if count:
        yield (
            f"{count} erasure(s) are pending, so erased bytes may still be in the files; "
            f"{REPAIR}, and if they stay, {scrub.obstacle(context.store)}"
        )


def _strays(context: Context) -> _Result:
    problems = scrub.stray_problems(context.store).values()
    return "files in the folder that are not agidb's", problems


def _erasures(context: Context) -> _Result:
    return "whether any is still pending", list(erasure_problems(context))


def _clock(context: Context) -> _Result:
    return "against the time of the latest write", list(clock_problems(context))


def _index(context: Context) -> _Result:
    with context.read() as snapshot:
        return "terms and spellings, against the texts", list(index_problems(context, snapshot))


def signature_problems(context: Context) -> Iterator[str]:
    with context.read(signatures=True) as snapshot:
        suspects = integrity.misfiled_episodes(snapshot)
        unblanked = integrity.unblanked_slots(snapshot)
        yield from integrity.signed_text_problems(snapshot)
    with context.read() as snapshot:
        if count := integrity.still_held(snapshot, suspects):
            yield f"the signatures of {count} episode(s) are damaged; {REBUILD}"
    if unblanked:
        yield f"{unblanked} slots of erased episodes are not blank; {REBUILD}"


def _signatures(context: Context) -> _Result:
    return "every slot's checksum, place and links", list(signature_problems(context))


def extraction_problems(context: Context) -> Iterator[str]:
    with context.read() as snapshot:
        if failed := extractions.failed(snapshot):
            yield (
                f"extraction failed for {len(failed)} episode(s) "
                f"({extractions.failure(snapshot, failed[0])}); run `agidb reindex`"
            )


def _extractions(context: Context) -> _Result:
    return "episodes on which the extractor failed", list(extraction_problems(context))


def _refining(context: Context) -> _Result:
    with context.read() as snapshot:
        count = unrefined.count(snapshot)
    left = f"{count:,} imported episode(s) can be found, and await `agidb refine`"
    return left if count else "no import awaits it", []


def _model(context: Context) -> _Result:
    with context.read() as snapshot:
        used = [context.store.settings.encoder, *media.pinned(snapshot).values()]
    names = [name for name in used if name in MODELS]
    for name in names:
        ModelFiles(MODELS[name], context.model_dir, download=False).all_verified()
    if not names:
        return f"{used[0]} has no pinned files", []
    summary = f"the files of {', '.join(names)}, against their pinned hashes"
    if context.judge is None:
        return summary, []
    try:
        ModelFiles(JUDGE, context.model_dir, download=False).all_verified()
    except EncoderError as error:
        return summary, [f"{UNJUDGED}: {error}"]
    return f"{summary}, and the judge's", []


def _media(context: Context) -> _Result:
    with context.read() as snapshot:
        count = len(media.signed_by_others(snapshot, media.pinned(snapshot)))
    problem = f"{count} episode(s) have media of other encoders; run `agidb reindex --media PRESET`"
    return "that cues can be compared with their signatures", [problem] * bool(count)


def _manifest(context: Context) -> _Result:
    path, expected = context.store.path, expected_manifest(context.store, hashes_of)
    shown = folder.read_manifest(path) if (path / folder.MANIFEST).exists() else {}
    wrong = ", ".join(name for name, value in expected.items() if shown.get(name) != value)
    problem = f"{folder.MANIFEST} lacks or misstates {wrong}; {REPAIR}"
    return "against the settings and the model's hashes", [problem] * bool(wrong)


def _audit(context: Context) -> _Result:
    key, count, problems = context.store.audit_key, 0, []
    with context.read() as snapshot:
        for name, space in integrity.namespaces(snapshot).items():
            report = verify_chain(audit.entries(snapshot, space), name, key, require_hmacs=False)
            count += report.entries
            problems += [f"in {name!r}, {p}; compare with a backup" for p in report.problems]
    return f"{count:,} entries' hashes{', and signatures by this key' * bool(key)}", problems


def _permissions(context: Context) -> _Result:
    exposed = folder.open_to_others(context.store.path)
    problem = f"other users have access to {', '.join(path.name for path in exposed)}; {REPAIR}"
    return "private to the owner, where files have modes", [problem] * bool(exposed)


def _secrets(context: Context) -> _Result:
    if context.masking.keeps:
        return "not looked for, since they are kept on purpose", []
    return "keys, tokens and passwords in URLs", list(credential_problems(context))


def _probe(arm: Callable[[Probes], Iterable[bool]], context: Context) -> _Result:
    for _ in range(2):  # an erasure may blank a sample under the first snapshot
        with context.read(signatures=True) as snapshot:
            found = list(map(bool, arm(Probes(context, snapshot))))
        if all(found):
            return f"{len(found)} of {len(found)} found" if found else "nothing to try it on", []
    problem = f"{found.count(False)} tries missed what is stored; {REPAIR}"
    return f"{sum(found)} of {len(found)} found", [problem]


def _finish_erasures(context: Context) -> None:
    scrub.finish(context.store, _READERS_TIMEOUT_S)


def _rebuild_signatures(context: Context) -> None:
    Rebuild(context).run()


def _mend_encryption(context: Context) -> None:
    context.store.settle_conversion()
    if encryption.examined(context.store)[1]:
        _rebuild_signatures(context)


def _write_manifest(context: Context) -> None:
    update_manifest(context.store, hashes_of)


def clock_problems(context: Context) -> Iterator[str]:
    calendar, now = context.calendar, context.calendar.now()
    with context.read() as snapshot:
        if times.is_ahead(snapshot, now):
            remedy = "set the clock"
            if not _is_clock_behind(snapshot, now):
                remedy = f"if the clock is wrong, set it; if it is right, {REPAIR} to redate them"
            yield (
                f"writes are dated up to {calendar.moment(snapshot.recorded_at).date()}, but the "
                f"clock says {calendar.moment(now).date()}; {remedy}"
            )


def repair_times(context: Context) -> None:
    """Redate what lies in the future, unless it is plainly the clock that is wrong."""
    with context.write() as transaction:
        now = context.calendar.now()
        if not times.is_ahead(transaction, now) or _is_clock_behind(transaction, now):
            return
        times.redate(transaction, now)
    rewrite = copy_of_signatures(context)
    with rewrite.finished() as transaction:
        rewrite.draft.commit(transaction)
    rebuild_index(context)


def _is_clock_behind(snapshot: Snapshot, now: int) -> bool:
    """Whether the clock was set back. A past jump ahead would have left a gap in the writes."""
    horizon = now + MAX_CLOCK_SKEW
    gap = times.next_write(snapshot, horizon) - max(times.last_write(snapshot, horizon), now)
    return now < _EARLIEST_CREDIBLE or gap <= MAX_CLOCK_SKEW


def credential_problems(context: Context) -> Iterator[str]:
    """Report credentials, unquoted, in every namespace and in what can still be restored."""
    with context.read() as snapshot:
        namespaces = imported.all_namespaces(snapshot)
    for namespace in namespaces:
        with context.store.read([namespace]) as snapshot:
            ids, has_names = _holders(snapshot, context.masking.quiet)
        where = ["--db", str(context.store.path), f"--namespace={namespace}"]
        command = shlex.join(["agidb", "unlearn", *where, "--erase", "--reason", "credentials"])
        for start in range(0, len(ids), _IDS_PER_COMMAND):
            some = ids[start : start + _IDS_PER_COMMAND]
            yield (
                f"{len(some)} record(s) hold machine credentials; revoke those, and erase the "
                f"records with `{command} {' '.join(some)}`"
            )
        if has_names:
            yield (
                "a concept, an alias or a predicate is named with a machine credential; revoke "
                f"it, and erase it with `{command} --concept NAME`"
            )


def _holders(snapshot: Snapshot, masking: Masking) -> tuple[list[str], bool]:
    """Return the ids of the records with credentials, and whether something without an id has."""
    rows: dict[str, set[int]] = {table: set() for table in _WITH_IDS}
    has_names = False
    for root, row, words in reach.possibly_naming(snapshot, ["%"], None):
        # A concept is derived from an episode or a mention, which is found too.
        if root == "concept" or not any(_has_credential(one, masking) for one in words if one):
            continue
        if root in ("session", "speaker"):
            rows["episodes"].update(*reach.among(snapshot, "episodes", "seq", root, [row]))
        elif root == "retractions":
            rows["episodes"].update(*reach.among(snapshot, "claims", "episode", "seq", [row]))
        elif (table := HOMES[root].owners if root in HOMES else root) in rows:
            rows[table].add(row)
        else:
            has_names = True
    found = (reach.among(snapshot, table, "id", "seq", seqs) for table, seqs in rows.items())
    return sorted(id for ids in found for (id,) in ids), has_names


def _has_credential(words: str, masking: Masking) -> bool:
    """Whether a text has one. Metadata is read as a write reads it, a string at a time."""
    if words.startswith('{"'):
        with suppress(ValueError, RecursionError):
            return bool(masking.value(parsed := json.loads(words)) != parsed)
    return masking.text(words) != words


# In the order of repair: the signatures are renumbered through the index.
_CHECKS = {
    "database": _Check(_database),
    "index": _Check(_index, rebuild_index),
    "signatures": _Check(_signatures, _rebuild_signatures),
    "erasures": _Check(_erasures, _finish_erasures),
    "clock": _Check(_clock, repair_times),
    "strays": _Check(_strays),
    "extractions": _Check(_extractions),
    "refining": _Check(_refining),
    "media": _Check(_media),
    "model": _Check(_model),
    "manifest": _Check(_manifest, _write_manifest),
    "audit": _Check(_audit),
    "permissions": _Check(_permissions, lambda context: folder.make_private(context.store.path)),
    "encryption": _Check(lambda context: encryption.examined(context.store), _mend_encryption),
    "secrets": _Check(_secrets),
    "search by prefixes": _Check(partial(_probe, Probes.prefixes), _rebuild_signatures),
    "search by terms": _Check(partial(_probe, Probes.terms), rebuild_index),
    "search by lanes": _Check(partial(_probe, Probes.lanes), _rebuild_signatures),
    "search by facts": _Check(partial(_probe, Probes.facts)),
    "search by time": _Check(partial(_probe, Probes.time), _rebuild_signatures),
}
