"""The examples run as a user would run them, and a missing library names its extra."""

import importlib
import runpy
import sys
from pathlib import Path

import pytest

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.mark.parametrize(
    ("name", "library", "last_line"),
    [
        ("langgraph_store", "langgraph.graph", "You told me: I am allergic to peanuts"),
        ("openai_agents_session", "agents", "Recalled: I live in Lisbon"),
        ("mem0_memory", "agidb", "I take my coffee with soy milk {'topic': 'food'}"),
    ],
)
def test_an_example_runs_twice(name, library, last_line, tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("LANGSMITH_TRACING", "false")
    pytest.importorskip(library)
    monkeypatch.chdir(tmp_path)
    for _ in range(2):
        runpy.run_path(str(EXAMPLES / f"{name}.py"), run_name="__main__")
        assert capsys.readouterr().out.splitlines()[-1] == last_line


@pytest.mark.parametrize(
    ("adapter", "library", "extra"),
    [
        ("langgraph", "langgraph.store.base", "langgraph"),
        ("openai_agents", "agents", "openai-agents"),
    ],
)
def test_a_missing_library_names_the_extra(adapter, library, extra, monkeypatch):
    monkeypatch.delitem(sys.modules, f"agidb.integrations.{adapter}", raising=False)
    monkeypatch.setitem(sys.modules, library, None)
    with pytest.raises(ImportError, match=rf"pip install .agidb\[{extra}\]"):
        importlib.import_module(f"agidb.integrations.{adapter}")
