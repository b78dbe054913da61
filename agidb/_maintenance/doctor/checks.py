"""The doctor's checks, each with its repair."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from agidb._context import Context
from agidb._encode.model_catalog import JUDGE, MODELS, hashes_of
from agidb._encode.model_files import ModelFiles
from agidb._floors.semantic.updates.detector import UNJUDGED
from agidb._forgetting.audit import verify_chain
from agidb._maintenance.doctor.clock import clock_problems, repair_times
from agidb._maintenance.doctor.credentials import credential_problems
from agidb._maintenance.doctor.index import index_problems, rebuild_index
from agidb._maintenance.doctor.probes import Probes
from agidb._maintenance.doctor.texts import text_problems
from agidb._maintenance.reindexing import Rebuild
from agidb._store import folder, integrity
from agidb._store.connections import failures_explained
from agidb._store.forgetting import scrubbing
from agidb._store.index.signatures import REBUILD
from agidb._store.integrity import REPAIR, RESTORE
from agidb._store.manifest import expected_manifest, update_manifest
from agidb._store.tables import audit, extractions, media
from agidb.errors import DamagedStoreError, EncoderError
from agidb.types.reports import DoctorReport, Finding

_READERS_PATIENCE_S = 5.0

Outcome = tuple[str, Iterable[str]]
"""What was looked at, and the problems."""


class _Check(NamedTuple):
    examine: Callable[[Context], Outcome]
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


def _database(context: Context) -> Outcome:
    with context.read() as snapshot:
        problems = list(integrity.database_problems(snapshot))
    return "SQLite's pages, references, counts and texts", problems or list(text_problems(context))


def erasure_problems(context: Context) -> Iterator[str]:
    with context.read() as snapshot:
        count = integrity.pending_erasures(snapshot)
    if count:
        yield (
            f"{count} erasure(s) are pending, so erased bytes may still be in the files; "
            f"{REPAIR}, and if they stay, {scrubbing.obstacle(context.store)}"
        )


def _strays(context: Context) -> Outcome:
    problems = scrubbing.stray_problems(context.store).values()
    return "files in the folder that are not agidb's", problems


def _erasures(context: Context) -> Outcome:
    return "whether any is still pending", list(erasure_problems(context))


def _clock(context: Context) -> Outcome:
    return "against the time of the latest write", list(clock_problems(context))


def _index(context: Context) -> Outcome:
    with context.read() as snapshot:
        return "terms and spellings, against the texts", list(index_problems(context, snapshot))


def signature_problems(context: Context) -> Iterator[str]:
    with context.read(signatures=True) as snapshot:
        suspects = integrity.misfiled_episodes(snapshot)
        unblanked = integrity.unblanked_slots(snapshot)
        yield from integrity.imprint_problems(snapshot)
    with context.read() as snapshot:
        if count := integrity.still_held(snapshot, suspects):
            yield f"the signatures of {count} episode(s) are damaged; {REBUILD}"
    if unblanked:
        yield f"{unblanked} slots of erased episodes are not blank; {REBUILD}"


def _signatures(context: Context) -> Outcome:
    return "every slot's checksum, place and links", list(signature_problems(context))


def extraction_problems(context: Context) -> Iterator[str]:
    with context.read() as snapshot:
        if failed := extractions.failed(snapshot):
            yield (
                f"extraction failed for {len(failed)} episode(s) "
                f"({extractions.failure(snapshot, failed[0])}); run `agidb reindex`"
            )


def _extractions(context: Context) -> Outcome:
    return "episodes on which the extractor failed", list(extraction_problems(context))


def _model(context: Context) -> Outcome:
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


def _media(context: Context) -> Outcome:
    with context.read() as snapshot:
        count = len(media.signed_by_others(snapshot, media.pinned(snapshot)))
    problem = f"{count} episode(s) have media of other encoders; run `agidb reindex --media PRESET`"
    return "that cues can be compared with their signatures", [problem] * bool(count)


def _manifest(context: Context) -> Outcome:
    path, expected = context.store.path, expected_manifest(context.store, hashes_of)
    shown = folder.read_manifest(path) if (path / folder.MANIFEST).exists() else {}
    wrong = ", ".join(name for name, value in expected.items() if shown.get(name) != value)
    problem = f"{folder.MANIFEST} lacks or misstates {wrong}; {REPAIR}"
    return "against the settings and the model's hashes", [problem] * bool(wrong)


def _audit(context: Context) -> Outcome:
    key, count, problems = context.store.audit_key, 0, []
    with context.read() as snapshot:
        for name, space in integrity.namespaces(snapshot).items():
            report = verify_chain(audit.entries(snapshot, space), name, key, require_hmacs=False)
            count += report.entries
            problems += [f"in {name!r}, {p}; compare with a backup" for p in report.problems]
    return f"{count:,} entries' hashes{', and signatures by this key' * bool(key)}", problems


def _permissions(context: Context) -> Outcome:
    exposed = folder.open_to_others(context.store.path)
    problem = f"other users have access to {', '.join(path.name for path in exposed)}; {REPAIR}"
    return "private to the owner, where files have modes", [problem] * bool(exposed)


def _secrets(context: Context) -> Outcome:
    if context.masking.keeps:
        return "not looked for, since they are kept on purpose", []
    return "keys, tokens and passwords in URLs", list(credential_problems(context))


def _probe(arm: Callable[[Probes], Iterable[bool]], context: Context) -> Outcome:
    for _ in range(2):  # an erasure may blank a sample under the first snapshot
        with context.read(signatures=True) as snapshot:
            found = list(map(bool, arm(Probes(context, snapshot))))
        if all(found):
            return f"{len(found)} of {len(found)} found" if found else "nothing to try it on", []
    problem = f"{found.count(False)} tries missed what is stored; {REPAIR}"
    return f"{sum(found)} of {len(found)} found", [problem]


def _finish_erasures(context: Context) -> None:
    scrubbing.finish(context.store, _READERS_PATIENCE_S)


def _rebuild_signatures(context: Context) -> None:
    Rebuild(context).run()


def _write_manifest(context: Context) -> None:
    update_manifest(context.store, hashes_of)


# In the order of repair: the signatures are renumbered through the index.
_CHECKS = {
    "database": _Check(_database),
    "index": _Check(_index, rebuild_index),
    "signatures": _Check(_signatures, _rebuild_signatures),
    "erasures": _Check(_erasures, _finish_erasures),
    "clock": _Check(_clock, repair_times),
    "strays": _Check(_strays),
    "extractions": _Check(_extractions),
    "media": _Check(_media),
    "model": _Check(_model),
    "manifest": _Check(_manifest, _write_manifest),
    "audit": _Check(_audit),
    "permissions": _Check(_permissions, lambda context: folder.make_private(context.store.path)),
    "secrets": _Check(_secrets),
    "search by prefixes": _Check(partial(_probe, Probes.prefixes), _rebuild_signatures),
    "search by terms": _Check(partial(_probe, Probes.terms), rebuild_index),
    "search by lanes": _Check(partial(_probe, Probes.lanes), _rebuild_signatures),
    "search by facts": _Check(partial(_probe, Probes.facts)),
    "search by time": _Check(partial(_probe, Probes.time), _rebuild_signatures),
}
