"""What the tests share: stores that need no model, a clock to set, and repeatable Hypothesis."""

import os
from contextlib import ExitStack
from pathlib import Path

import pytest
from clocks import Clock
from hypothesis import HealthCheck, settings

import agidb
from agidb._kernel import backend

settings.register_profile(
    "quick",
    max_examples=25,
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.register_profile(  # pytest --hypothesis-profile=thorough
    "thorough", settings.get_profile("quick"), max_examples=500, derandomize=False
)
settings.load_profile("quick")


@pytest.fixture(autouse=True)
def own_home(tmp_path_factory, monkeypatch):
    """No test sees the user's settings or hook failures. Downloaded models stay where they are."""
    cache = os.environ.get("XDG_CACHE_HOME") or str(Path.home() / ".cache")
    monkeypatch.setenv("XDG_CACHE_HOME", cache)
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(tmp_path_factory.getbasetemp() / "home"))


@pytest.fixture
def clock():
    return Clock()


@pytest.fixture
def open_db(tmp_path):
    """Opens a store by its name in `tmp_path`: lexical and in UTC unless told otherwise."""
    with ExitStack() as engines:

        def open_db(name="memory.agidb", **options):
            options = {"encoder": "lexical", "timezone": "UTC", **options}
            return engines.enter_context(agidb.open(tmp_path / name, **options))

        yield open_db


@pytest.fixture
def db(open_db):
    """An empty store on the real clock."""
    return open_db()


@pytest.fixture(scope="module", params=agidb.hdc.backends())
def each_backend(request):
    """Runs a test once on every instruction set that this machine has."""
    before = backend.name()
    backend.select(request.param)
    yield request.param
    backend.select(before)
