"""What the tests share: stores that need no model, a clock to set, and repeatable Hypothesis."""

import os
import tempfile
import uuid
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

# What `--quick` runs, and leaves out of that: files that need an extra, and long randomised runs.
QUICK = (
    "floors/*",
    "recall/*",
    "forgetting/test_audit.py",
    "forgetting/test_erasure.py",
    "kernel/test_hdc.py",
    "kernel/test_kernel.py",
    "store/test_store.py",
)
NOT_QUICK = ("*media*", "test_facts_model.py", "test_floors_model.py", "test_updates_model.py")


def pytest_addoption(parser):
    parser.addoption("--quick", action="store_true", help="only the core: no extras, no models")
    parser.addoption("--encrypted", action="store_true", help="encrypt every store that is made")


def pytest_configure(config):
    # Before the tests are imported, and in the environment, so that child processes follow.
    os.environ.pop("AGIDB_KEY_FILE", None)
    if config.getoption("encrypted"):
        folder = tempfile.TemporaryDirectory(prefix="agidb-key-")
        config.add_cleanup(folder.cleanup)
        os.environ["AGIDB_KEY_FILE"] = str(agidb.encryption.create_key(f"{folder.name}/test.key"))
    if config.getoption("quick"):
        os.environ["HF_HUB_OFFLINE"] = "1"  # a test that lacks its `model` mark downloads nothing


def pytest_ignore_collect(collection_path, config):
    if config.getoption("quick") and collection_path.is_file():
        is_quick = any(map(collection_path.match, QUICK))
        if not is_quick or any(map(collection_path.match, NOT_QUICK)):
            return True
    return None


def pytest_collection_modifyitems(config, items):
    if config.getoption("quick"):
        config.hook.pytest_deselected(items=[item for item in items if needs_model(item)])
        items[:] = [item for item in items if not needs_model(item)]


def needs_model(item):
    parameters = item.callspec.id.split("-") if hasattr(item, "callspec") else ()
    return "minilm" in parameters or item.get_closest_marker("model") is not None


@pytest.fixture(autouse=True)
def own_home(tmp_path_factory, monkeypatch):
    """Hide the user's and other tests' settings and hook failures, but keep downloaded models."""
    cache = os.environ.get("XDG_CACHE_HOME") or str(Path.home() / ".cache")
    monkeypatch.setenv("XDG_CACHE_HOME", cache)
    home = tmp_path_factory.getbasetemp() / "homes" / uuid.uuid4().hex
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(home))


@pytest.fixture
def clock():
    return Clock()


@pytest.fixture
def open_db(tmp_path):
    """Open a store by its name in `tmp_path`: lexical and in UTC unless told otherwise."""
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
    """Run a test once on every instruction set that this machine has."""
    before = backend.name()
    backend.select(request.param)
    yield request.param
    backend.select(before)
