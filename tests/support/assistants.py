"""What the tests of assistants share: a scratch home, Git repositories and transcripts."""

import json
import os
import subprocess
import sysconfig
from contextlib import nullcontext
from datetime import UTC, datetime, timedelta
from itertools import count

from click.testing import CliRunner

from agidb.cli import main
from agidb.integrations.hooks import process

_PLACES = ("AGIDB_", "CLAUDE", "CLINE_", "CODEX_", "GIT_", "HF_", "PI_CODING", "XDG_", "VIRTUAL_")
_numbers = count()


def scratch_home(tmp_path, monkeypatch):
    """Its name needs quoting in a shell."""
    home = tmp_path.resolve() / "Ana's home"
    home.mkdir()
    for name in [name for name in os.environ if name.startswith(_PLACES)]:
        monkeypatch.delenv(name)
    settings = {
        **dict.fromkeys(("HOME", "USERPROFILE"), str(home)),
        **{f"GIT_{who}_NAME": "Ana" for who in ("AUTHOR", "COMMITTER")},
        **{f"GIT_{who}_EMAIL": "ana@example.com" for who in ("AUTHOR", "COMMITTER")},
        "APPDATA": str(home / "AppData"),
        "GIT_CONFIG_NOSYSTEM": "1",
        "HF_HUB_OFFLINE": "1",
        "PATH": sysconfig.get_path("scripts") + os.pathsep + os.environ["PATH"],
    }
    for name, value in settings.items():
        monkeypatch.setenv(name, value)
    monkeypatch.setattr(process, "time_limit", lambda *_: nullcontext())  # it would end pytest
    monkeypatch.setattr(process, "speed_up_process", lambda: None)
    monkeypatch.chdir(home)
    return home


def git(folder, *arguments):
    done = subprocess.run(
        ["git", *map(str, arguments)], cwd=folder, check=True, capture_output=True
    )
    return done.stdout.decode().strip()


def repository(folder, remote=None):
    folder.mkdir(parents=True, exist_ok=True)
    git(folder, "init", "-q")
    if remote:
        git(folder, "remote", "add", "origin", remote)
    return folder


def run(*arguments, status=0, **options):
    result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False, **options)
    assert result.exit_code == status, result.output
    return result


def files_in(folder):
    """Every file's bytes, apart from agidb's own and Git's."""
    found = (path for path in folder.rglob("*") if not {".agidb", ".git"} & {*path.parts})
    return {path: path.read_bytes() for path in found if path.is_file()}


class Transcript:
    """A session's file, as Claude Code writes it. Each line comes a minute after the last."""

    def __init__(self, home, project, session_id="one"):
        self.path = home / f"{session_id}.jsonl"
        self.project, self.session_id = project, session_id
        self.path.touch()

    def line(self, role, content, **fields):
        number = next(_numbers)
        at = datetime(2025, 6, 1, tzinfo=UTC) + timedelta(minutes=number)
        record = {
            "type": role,
            "uuid": f"uuid-{number}",
            "sessionId": self.session_id,
            "timestamp": at.isoformat().replace("+00:00", "Z"),
            "message": {"role": role, "content": content},
        }
        return json.dumps(record | fields).encode() + b"\n"

    def append(self, data):
        with self.path.open("ab") as file:
            file.write(data)

    def user(self, content, **fields):
        self.append(self.line("user", content, **fields))

    def assistant(self, text, **fields):
        self.append(self.line("assistant", [{"type": "text", "text": text}], **fields))

    def call(self, tool, given, result="ok", failed=False, **fields):
        id = f"call-{next(_numbers)}"
        self.append(
            self.line("assistant", [{"type": "tool_use", "id": id, "name": tool, "input": given}])
        )
        block = {"type": "tool_result", "tool_use_id": id, "content": result, "is_error": failed}
        self.user([block], **fields)

    def edit(self, name, refused=False):
        given = {"file_path": str(self.project / name), "new_string": "tool input"}
        self.call("Edit", given, failed=refused)

    def shell(self, command, output="", status=0, **fields):
        result = f"Exit code {status}\n{output}" if status else output
        self.call("Bash", {"command": command}, result, bool(status), **fields)

    def event(self, name="Stop", **fields):
        place = {"transcript_path": str(self.path), "cwd": str(self.project)}
        return json.dumps(
            {"session_id": self.session_id, "hook_event_name": name, **place, **fields}
        )
