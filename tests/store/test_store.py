"""The folder: where it is, what is refused, read-only use, and migrations."""

import errno
import os
import stat
import subprocess
import sys
import tempfile
import tomllib
from contextlib import nullcontext
from pathlib import Path
from types import SimpleNamespace

import apsw
import pytest
from store_probes import KEY_FILES, execute, plain_only

import agidb
from agidb._store import folder, migrations

posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX permissions and limits")


def contents(path):
    return {file: file.is_file() and file.read_bytes() for file in path.rglob("*")}


def run_python(script, *arguments):
    return subprocess.check_output([sys.executable, "-c", script, *arguments], text=True)


@pytest.fixture
def path(open_db):
    """Of a closed store with one episode."""
    with open_db() as db:
        db.observe("The spare key is under the pot")
    return db.path


def test_importing_loads_nothing_heavy():
    loaded = run_python("import sys, agidb; print(*sys.modules)").split()
    heavy = {"numpy", "apsw", "onnxruntime", "pendulum", "tokenizers", "huggingface_hub", "regex"}
    assert heavy.isdisjoint(loaded)


@pytest.mark.parametrize("name", ["my notes/mémoire à Łódź", "50% #1 a=b&c"])
def test_data_goes_only_where_the_path_first_pointed(tmp_path, monkeypatch, name):
    (elsewhere := tmp_path / "elsewhere").mkdir()
    monkeypatch.chdir(tmp_path)
    with agidb.open(name, encoder="lexical") as db:
        monkeypatch.chdir(elsewhere)
        id = db.observe("noted")
    files = {file.relative_to(tmp_path / name) for file in tmp_path.rglob("*") if file.is_file()}
    expected = [*KEY_FILES, "manifest.toml", "meta.sqlite", "signatures/000001.slots"]
    assert files == set(map(Path, expected))
    with agidb.open(tmp_path / name) as db:
        assert db.get(id).text == "noted"


@posix
def test_a_store_is_private_to_its_owner(db):
    db.observe("noted")
    assert not any(stat.S_IMODE(f.stat().st_mode) & 0o077 for f in [db.path, *db.path.rglob("*")])


@posix
def test_an_empty_folder_that_becomes_a_store_becomes_private(open_db, tmp_path):
    (tmp_path / "lent").mkdir(mode=0o755)
    assert stat.S_IMODE(open_db("lent").path.stat().st_mode) == 0o700


def test_a_half_read_timeline_costs_no_new_connection(db, monkeypatch):
    for year, city in enumerate(["Oslo", "Rome", "Paris", "Lima"], 2020):
        db.observe(f"Ann lives in {city}", at=f"{year}-01-01")
    opened = []
    monkeypatch.setattr(apsw, "connection_hooks", [opened.append])
    for _ in range(3):
        assert db.recall("Where does Ann live?").facts[0].object == "Lima"
    assert opened == []


def test_a_closed_engine_says_so(db):
    db.close()
    db.close()
    for call in (lambda: db.observe("x"), lambda: db.recall("x"), db.between, db.check):
        with pytest.raises(agidb.StoreError, match="closed"):
            call()


class TestRefusals:
    @pytest.mark.parametrize("path", ["", ":memory:", "a\0b", 7, None])
    def test_what_is_no_path(self, path):
        with pytest.raises(agidb.InputError, match="path"):
            agidb.open(path, encoder="lexical")

    @pytest.mark.parametrize(
        ("options", "says"),
        [
            ({"readonly": True}, "no store"),
            ({"create": False}, "no store"),
            ({"timezone": "Mars/Olympus"}, "Mars/Olympus"),
            ({"namespace": ""}, "namespace"),
            ({"read_namespaces": "team"}, "list"),
            ({"encoder": "minlm"}, "minlm"),
            ({"extractor": "gpt"}, "extractor"),
            ({"read_only": True}, "'read_only'.*'readonly'"),
        ],
    )
    def test_a_refused_open_creates_nothing(self, open_db, tmp_path, options, says):
        with pytest.raises(agidb.Error, match=says):
            open_db(**options)
        assert not contents(tmp_path)

    @pytest.mark.parametrize(
        "files",
        [
            {"store": "a file"},
            {"store/thesis.txt": "years of work"},
            {"store/manifest.toml": "[package]"},
            {"store/manifest.toml": "not toml"},
            {"store/signatures/lease.pdf": "signed"},
            {"store/meta.sqlite": "not a database" * 99, "store/signatures/lease.pdf": "signed"},
        ],
    )
    def test_a_foreign_folder_is_untouched(self, open_db, tmp_path, files):
        for name, text in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(text)
        before = contents(tmp_path)
        with pytest.raises(agidb.StoreError):
            open_db("store")
        assert contents(tmp_path) == before

    @plain_only
    def test_a_foreign_database_is_untouched(self, tmp_path):
        (tmp_path / "signatures").mkdir()
        execute(tmp_path, "CREATE TABLE theirs (x)")
        before = contents(tmp_path)
        with pytest.raises(agidb.StoreError, match="another program"):
            agidb.open(tmp_path, encoder="lexical")
        assert contents(tmp_path) == before

    @pytest.mark.skipif(os.name != "posix", reason="needs a table of mounts")
    def test_a_network_file_system(self, open_db, tmp_path, monkeypatch):
        mounts = {"/": "ext4", str(tmp_path / "share"): "nfs4"}
        monkeypatch.setattr(folder, "_mounted_systems", lambda: mounts)
        with pytest.raises(agidb.StoreError, match="nfs4"):
            open_db("share/deep/memory.agidb")
        assert open_db("shared nothing").check().ok


class TestReadOnly:
    def test_writes_are_refused_and_reads_change_nothing(self, open_db, path):
        before = contents(path)
        with open_db(readonly=True) as db:
            id = db.recall("key", trace=True).matches[0].episode_id
            for write in (
                lambda: db.observe("x"),
                lambda: db.observe_many(["x"]),
                lambda: db.supersede(id, "x"),
                lambda: db.reindex(signatures=True),
                db.compact,
                lambda: db.doctor(repair=True),
            ):
                with pytest.raises(agidb.ReadOnlyError):
                    write()
            assert db.check().ok
        assert contents(path) == before

    @posix
    def test_a_folder_that_cannot_be_written_can_be_read(self):
        script = """if True:
            import os, pathlib, sys, agidb
            path = pathlib.Path(sys.argv[1])
            with agidb.open(path, encoder="lexical", timezone="UTC") as db:
                db.observe("The spare key is under the pot")
            with agidb.open(path) as db:
                db.recall("key"), db.check()  # imports everything while that is still allowed
            for file in [path, *path.rglob("*")]:
                file.chmod(0o555 if file.is_dir() else 0o444)
            file = os.environ.get("AGIDB_KEY_FILE")  # which the other user cannot read
            key = file and bytes.fromhex(pathlib.Path(file).read_text())
            if os.getuid() == 0:
                os.setuid(65534)  # permissions do not bind root
            with agidb.open(path, readonly=True, encryption_key=key) as db:
                print(db.recall("key").matches[0].text, db.check().ok)
            try:
                agidb.open(path, encryption_key=key).observe("x")
            except agidb.ReadOnlyError as error:
                print(error)
        """
        with tempfile.TemporaryDirectory() as path:  # other users cannot reach into tmp_path
            read, refusal = run_python(script, path).splitlines()
        assert read == "The spare key is under the pot True"
        assert "readonly=True" in refusal


@posix
def test_a_write_that_finds_no_room_changes_nothing(open_db, tmp_path):
    script = """if True:
        import resource, sys, agidb
        with agidb.open(sys.argv[1], encoder="lexical") as db:
            _, most = resource.getrlimit(resource.RLIMIT_FSIZE)
            resource.setrlimit(resource.RLIMIT_FSIZE, (1 << 20, most))  # less than a segment
            try:
                db.observe("lost")
            except agidb.StoreError as error:
                print(error)
            resource.setrlimit(resource.RLIMIT_FSIZE, (most, most))
            db.observe("kept")
    """
    assert "no room" in run_python(script, tmp_path / "memory.agidb")
    db = open_db()
    assert [episode.text for episode in db.between()] == ["kept"]
    assert db.check().ok


def add_table(connection):
    connection.execute("CREATE TABLE added AS SELECT text FROM episodes")


class TestMigrations:
    @pytest.fixture
    def add_steps(self, monkeypatch):
        return lambda *steps: monkeypatch.setattr(migrations, "STEPS", [*migrations.STEPS, *steps])

    def test_an_older_store_takes_each_step_once(self, open_db, path, add_steps):
        add_steps(add_table)
        for _ in range(2):
            with open_db() as db:
                assert db.recall("key").matches
        assert execute(path, "SELECT text FROM added") == "The spare key is under the pot"
        manifest = tomllib.loads((path / "manifest.toml").read_text())
        assert manifest["format"] == execute(path, "PRAGMA user_version") == len(migrations.STEPS)

    def test_a_failing_step_undoes_them_all(self, open_db, path, add_steps):
        before = contents(path)
        add_steps(add_table, add_table)
        with pytest.raises(agidb.StoreError, match="already exists"):
            open_db()
        assert contents(path) == before

    def test_a_reader_does_not_migrate(self, open_db, path, add_steps):
        add_steps(add_table)
        with pytest.raises(agidb.ReadOnlyError, match="migrate"):
            open_db(readonly=True)

    @pytest.mark.parametrize("manifest", ["current", "missing"])
    def test_a_newer_store_is_untouched(self, open_db, path, add_steps, monkeypatch, manifest):
        add_steps(add_table)
        open_db().close()
        monkeypatch.undo()
        if manifest == "missing":
            (path / "manifest.toml").unlink()
        before = contents(path)
        with pytest.raises(agidb.StoreError, match="upgrade agidb"):
            open_db()
        assert contents(path) == before

    def test_an_open_engine_stops_when_a_newer_agidb_migrates(self, db):
        execute(db.path, f"PRAGMA user_version = {len(migrations.STEPS) + 1}")
        for call in (db.observe, db.recall):
            with pytest.raises(agidb.StoreError, match="upgrade agidb"):
                call("key")


@pytest.mark.skipif(os.name != "posix", reason="stands in for macOS")
@pytest.mark.parametrize("code", [errno.ENOTSUP, errno.ENOTTY, errno.EIO])
def test_fsync_stands_in_only_for_a_full_sync_that_is_unsupported(db, monkeypatch, code):
    import fcntl

    real, synced = fcntl.fcntl, []

    def control(descriptor, command, *arguments):
        if command == fcntl.F_FULLFSYNC:
            raise OSError(code, os.strerror(code))
        return real(descriptor, command, *arguments)

    db.observe("first")
    monkeypatch.setattr("agidb._base.atomic_write.sys", SimpleNamespace(platform="darwin"))
    monkeypatch.setattr(fcntl, "F_FULLFSYNC", 51, raising=False)
    monkeypatch.setattr(fcntl, "fcntl", control)
    monkeypatch.setattr(os, "fsync", synced.append)
    with pytest.raises(agidb.StoreError) if code == errno.EIO else nullcontext():
        db.observe("second")
    assert len(synced) == len([*db.between()]) - 1 == (code != errno.EIO)
