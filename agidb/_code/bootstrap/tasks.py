"""How a project is built, tested and released, from its manifests, task files and CI."""

import configparser
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from agidb._base.secrets import masked
from agidb._code import file_walker, source_files
from agidb._code.bootstrap import ci_files, manifests, task_files
from agidb._code.bootstrap.notes import Note
from agidb._code.bootstrap.seed import TASK, Seed
from agidb.types.code import Skipped

Reader = Callable[[str, str], Iterable[Note]]
"""Given a file's path and text. It raises one of `_MALFORMED` if the file makes no sense."""

_PACKAGE = r"(?:[^/]+/){0,2}"  # the root, or a member of a workspace
_READERS: dict[str, Reader] = {
    rf"{_PACKAGE}pyproject\.toml": manifests.pyproject,
    rf"{_PACKAGE}setup\.cfg": manifests.setup_cfg,
    rf"{_PACKAGE}setup\.py": manifests.setup_py,
    r"[\w-]*requirements[\w.-]*\.txt": manifests.requirements,
    rf"{_PACKAGE}package\.json": manifests.package_json,
    rf"{_PACKAGE}Cargo\.toml": manifests.cargo,
    rf"{_PACKAGE}go\.mod": manifests.go_mod,
    rf"{_PACKAGE}pubspec\.yaml": manifests.pubspec,
    rf"{_PACKAGE}(?:(?:GNU)?[Mm]akefile|\.?[Jj]ustfile)": task_files.recipes,
    r"Taskfile\.ya?ml": task_files.taskfile,
    r"tox\.ini": task_files.tox,
    r"noxfile\.py": task_files.nox,
    r"\.pre-commit-config\.yaml": task_files.pre_commit,
    r"(?:\.?ci|scripts?)/[\w-]+(?:\.sh)?|[\w-]+\.sh": task_files.script,
    r"\.(?:github|forgejo|gitea)/workflows/[^/]+\.ya?ml|\.circleci/config\.yml"
    r"|\.?(?:gitlab-ci|travis|appveyor|azure-pipelines)\.ya?ml": ci_files.jobs,
}
_NOT_ITS_OWN = re.compile(r"(?:^|/)(?:tests?|fixtures|testdata|examples?|vendor|third.party)/")
_MALFORMED = (ValueError, TypeError, AttributeError, RecursionError, configparser.Error)
_MAX_NOTES, _LONGEST_NOTE = 60, 1500


def tasks(root: Path, skipped: list[Skipped], is_wanted: Callable[[str], bool]) -> Iterator[Seed]:
    """Yield a seed for each thing that such a file says. Nothing in it is run."""
    patterns = {re.compile(pattern): reader for pattern, reader in _READERS.items()}
    for path in sorted(file_walker.listing(root, lambda _: True).files):
        reader = next((one for pattern, one in patterns.items() if pattern.fullmatch(path)), None)
        if not reader or _NOT_ITS_OWN.search(path) or not is_wanted(path):
            continue
        try:
            notes = list(reader(path, source_files.decoded(source_files.read(root / path))))
        except source_files.UnreadableError as error:
            skipped.append(Skipped(path, str(error)))
        except _MALFORMED as error:
            cause = masked(str(error)).partition("\n")[0][:100]
            skipped.append(Skipped(path, f"is malformed ({cause})"))
        else:
            yield from _seeds(path, [one for one in notes if one.body.strip()][:_MAX_NOTES])


def _seeds(path: str, notes: list[Note]) -> Iterator[Seed]:
    places: Counter[str] = Counter()
    for heading, body in notes:
        places[heading] += 1
        text = masked(f"{path}: {heading}\n\n{body.strip()}")[:_LONGEST_NOTE]
        text = text.encode(errors="replace").decode().replace("\0", "")  # JSON can escape anything
        yield Seed(TASK, path, f"{heading}#{places[heading]}", text, facts=())
