"""What only a real process shows: start-up, consoles and pipes."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import agidb

COMMAND = [sys.executable, "-m", "agidb"]


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    path = tmp_path_factory.mktemp("cli") / "memory.agidb"
    with agidb.open(path, encoder="lexical") as db:
        db.observe("I live in Łódź", facts=[("Ana", "lives_in", "Łódź 🙂")])
    return path


def test_help_loads_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "agidb", "--help"]
    imports = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    loaded = {line.rpartition("|")[2].strip() for line in imports.splitlines()}
    assert "click" in loaded
    assert not loaded & {"numpy", "rich", "apsw", "onnxruntime", "pendulum"}


def test_a_clone_that_is_not_compiled_says_what_to_run(tmp_path):
    compiled = shutil.ignore_patterns("*.so", "*.pyd", "__pycache__")
    shutil.copytree(Path(__file__).parents[2] / "agidb", tmp_path / "agidb", ignore=compiled)
    command = [sys.executable, "-c", "import agidb; agidb.open"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert "pip install -e ." in done.stderr.splitlines()[-1]


@pytest.mark.parametrize("encoding", ["ascii", "cp1252"])
def test_a_narrow_console_gets_escapes(store, encoding):
    shown = subprocess.run(
        [*COMMAND, "--db", store, "history", "Ana"],
        env={**os.environ, "PYTHONIOENCODING": encoding},
        capture_output=True,
        check=True,
    ).stdout
    assert b"##>" in shown
    assert b"\\u0141" in shown


@pytest.mark.skipif(sys.platform == "win32", reason="Windows reports a closed pipe otherwise")
def test_a_closed_pipe_is_quiet(store):
    reader, writer = os.pipe()
    os.close(reader)
    result = subprocess.run([*COMMAND, "--db", store, "log"], stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (result.returncode, result.stderr) == (141, b"")
