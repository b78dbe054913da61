"""Claude Code's own memory files, brought in and kept in step."""

import json
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from difflib import get_close_matches
from pathlib import Path

import agidb
from agidb._base.text_files import decode
from agidb.integrations import private
from agidb.integrations.hooks.safe_writes import OpenEngine, safe
from agidb.integrations.project import repository_of

SOURCE = "claude-code-memory"

_MAX_BYTES = 1 << 20
_FRONT_MATTER = re.compile(r"\A---\n(.*?)\n---[ \t]*(?:\n|\Z)", re.DOTALL)
_DESCRIPTION = re.compile(r"(?m)^description: *[\"']?(.*?)[\"']?$")
_PASSAGE = re.compile(
    r"(?ms)^#{1,6} [^\n]*|^```.*?^```|^[ \t]*\S.*?(?=\n(?:\s*\n|[-*] |#{1,6} |```)|\Z)"
)
_POINTER = re.compile(r"[-*] \[[^\]]*\]\([^)]*\.md\)")  # a line of the index, MEMORY.md


def folder_of(transcript: Path, project: Path) -> Path:
    """Return a project's memory folder. Its worktrees and subfolders share the main one's."""
    if repository := repository_of(project):
        name = re.sub(r"[^A-Za-z0-9]", "-", str(repository.common.parent))
        if (shared := transcript.parent.parent / name / "memory").is_dir():
            return shared
    return transcript.parent / "memory"


def follow(folder: Path, ledger_folder: Path, engine: OpenEngine) -> None:
    """Store what is new, supersede what was edited, and unlearn what was deleted.

    Hashes of the passages last seen are kept, so that one that was erased does not come back.
    """
    if not folder.is_dir():
        return
    state = ledger_folder / f"{private.digest(folder)}.memory"
    try:
        seen: dict[str, list[str]] = json.loads(state.read_bytes())
    except (FileNotFoundError, ValueError):
        seen = {}
    files = {
        safe(path.relative_to(folder).as_posix()): path
        for path in sorted(folder.rglob("*.md"))
        if path.is_file() and not path.is_symlink()
    }
    names = {private.digest(name): name for name in files}
    for file_id in [*names, *(seen.keys() - names.keys())]:
        name = names.get(file_id, "")
        now = {private.digest(text): text for text in _passages(files[name])} if name else {}
        if {*now} != {*seen.get(file_id, ())}:
            _update(engine(), {"file": name, "file_id": file_id}, seen.get(file_id, []), now)
            seen[file_id] = [*now]
            private.save(state, json.dumps(seen).encode())


def _update(
    db: "agidb.Engine", about: Mapping[str, str], before: Sequence[str], now: Mapping[str, str]
) -> None:
    episodes = [*db.between(source=SOURCE, where={"file_id": about["file_id"]})]
    current = {private.digest(one.text): one for one in episodes if not one.superseded_by}
    gone = {current[id].text: current[id].id for id in before if id in current and id not in now}
    new = [text for id, text in now.items() if id not in before and id not in current]
    # A new passage may then be the old one reworded, and there is nothing left to compare it with.
    was_forgotten = any(id not in current and id not in now for id in before)
    for text in new:
        cutoff = 0 if len(before) == len(now) == 1 else 0.5
        if close := get_close_matches(text, gone, n=1, cutoff=cutoff):
            db.supersede(gone.pop(close[0]), text, reason="edited")
        elif not was_forgotten:
            db.observe(text, speaker="assistant", source=SOURCE, metadata=about)
    earlier = defaultdict(list)
    for one in episodes:
        earlier[one.superseded_by].append(one.id)
    deleted = [*gone.values()]
    for id in deleted:  # it grows, since an earlier version would otherwise be current again
        deleted += earlier[id]
    if deleted:
        db.unlearn(ids=deleted, reason="deleted from Claude Code's memory", repeats=False)


def _passages(path: Path) -> list[str]:
    """Return a file with front matter as one memory, and any other by paragraph or list item."""
    with path.open("rb") as file:
        text = safe(decode(file.read(_MAX_BYTES), errors="replace"), _MAX_BYTES)
    text = text.replace("\r\n", "\n").strip()
    if front := _FRONT_MATTER.match(text):
        whole = text[front.end() :].strip() or "".join(_DESCRIPTION.findall(front[1]))
        return [safe(whole)] if whole else []
    passages, heading = [], ""
    for found in map(str.strip, _PASSAGE.findall(text)):
        if re.match(r"#{1,6} ", found):
            heading = f"{found.lstrip('# ')}: "
        elif not _POINTER.match(found):
            passages.append(safe(heading + re.sub(r"\A[-*] ", "", found)))
    return passages
