"""The code graph through `db.code`: its answers, its freshness, and the files that it reads."""

import os
import shutil
import subprocess
import sys

import pytest
from code_samples import SHOP, git, places, write

import agidb
from agidb._code import repository, workers
from agidb._store import code_graphs

posix = pytest.mark.skipif(os.name != "posix", reason="needs links, pipes or modes")


@pytest.fixture
def repo(tmp_path, monkeypatch):
    root = write(tmp_path / "repo", {**SHOP, ".git/HEAD": "ref: refs/heads/main\n"})
    monkeypatch.chdir(root / "shop")
    return root


def indexed(db):
    return [file.path for file in db.code.structure().files]


def test_callers_of_a_renamed_function_beside_a_method_of_its_name(db, repo):
    found = db.code.callers("shop.tax.levy")
    assert [(use.user.full_name, use.line, use.kind) for use in found.callers] == [
        ("shop.cart.Cart.total", 6, "call")
    ]
    assert places(found.imports) == [("shop/__init__.py", 1), ("shop/cart.py", 1)]
    assert found.by_name == found.dispatched == ()


@pytest.mark.parametrize("settled", [True, False])
def test_an_edit_that_keeps_the_size_and_the_time_is_seen(db, repo, monkeypatch, settled):
    if settled:
        monkeypatch.setattr(repository, "_SETTLED_NS", -(10**12))
    file = repo / "shop/cart.py"
    assert db.code.callers("tax.levy").callers
    before = file.stat()
    while file.stat().st_ctime_ns == before.st_ctime_ns:
        file.write_text(file.read_text().replace("charge(100)", "change(100)"))
        os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert db.code.callers("tax.levy").callers == ()


def test_only_what_changed_is_parsed_and_other_engines_follow(db, open_db, repo):
    other = open_db(readonly=True)
    assert (db.code.index().parsed, other.code.index().parsed) == (5, 0)
    (repo / "shop/army.py").touch()
    (repo / "shop/cart.py").unlink()
    write(repo, {"till.py": "import shop\nshop.levy(1)\n"})
    report = other.code.index()
    assert (report.parsed, report.removed, report.files) == (1, 1, 5)
    assert places(db.code.callers("tax.levy").callers) == [("till.py", 2)]
    assert db.code.index(rebuild=True).parsed == 5


@pytest.mark.parametrize(
    "name",
    [
        *("shop.tax.levy", "tax.levy", "shop.levy", "`tax::levy()`", "shop/tax.py:levy"),
        *("tax.py::levy", "shop\\tax.py:10", "../shop/tax.py:8:5"),
    ],
)
def test_the_ways_to_name_a_symbol(db, repo, name):
    assert db.code.callers(name).symbol.full_name == "shop.tax.levy"


def test_a_name_that_is_ambiguous_or_unknown(db, repo):
    with pytest.raises(agidb.InputError, match=r"Army.levy \(shop/army.py:2\), shop.tax.levy"):
        db.code.callers("levy")
    with pytest.raises(agidb.NotFoundError, match=r"did you mean shop\.cart\.checkout"):
        db.code.callers("checkOut")
    with pytest.raises(agidb.NotFoundError, match=r"did you mean shop/tax\.py"):
        db.code.callers("shop/taxes.py")


@pytest.mark.parametrize("name", ["", 3, "\0", "a.py:\0", "%", "x" * 4000, "a." * 900, "/", "::"])
def test_a_bad_name_is_refused(db, repo, name):
    with pytest.raises(agidb.Error):
        db.code.callers(name)


def test_a_bad_root_is_refused(db, repo, monkeypatch):
    for root in (repo / "nowhere", repo / "shop/tax.py", 3, "", "\0"):
        with pytest.raises(agidb.InputError):
            db.code.index(root)
    monkeypatch.setenv("HOME", str(repo / "shop"))
    monkeypatch.setenv("USERPROFILE", str(repo / "shop"))
    with pytest.raises(agidb.InputError, match="is not a project"):
        db.code.index()


def test_structure_and_dependencies(db, repo):
    (file,) = db.code.structure("shop/cart.py").files
    assert [(one.kind, one.signature) for one in file.symbols] == [
        ("class", "class Cart"),
        ("method", "def total(self)"),
        ("function", "def checkout(cart: Cart)"),
    ]
    assert db.code.structure("shop", limit=3).more_files == 1
    levy = db.code.dependencies("tax.levy")
    assert ([use.used.name for use in levy.uses], levy.external) == (["RATE"], ("math",))
    assert db.code.dependencies("march").unresolved == ("levy",)
    module = db.code.dependencies("shop.cart")
    assert [use.used.full_name for use in module.uses] == ["shop.tax", "shop.tax.levy"]


def test_impact_is_transitive_and_bounded(db, repo):
    write(repo, {"gift.py": "from shop.cart import Cart\nclass Gift(Cart):\n  def total(self): 0"})
    found = db.code.impact("RATE")
    depths = {one.symbol.name: one.depth for one in found.affected if one.symbol.kind != "module"}
    assert depths == {"levy": 1, "total": 3, "checkout": 3, "test_checkout": 4}
    assert (found.tests, found.truncated) == (("tests/test_cart.py",), False)
    assert db.code.impact("RATE", depth=1).truncated
    assert len(db.code.impact("RATE", limit=2).affected) == 2
    assert "gift.Gift" in [one.symbol.full_name for one in db.code.impact("Cart").affected]
    assert "tests/test_cart.py" in db.code.impact("shop/tax.py").tests


def test_impact_brings_the_memories_that_mention_it(db, repo):
    old = db.observe("We decided that levy rounds down.")
    wanted = [
        db.supersede(old, "We decided that levy rounds up."),
        db.observe("Fixed a float bug in shop/tax.py."),
        db.observe("Cart.total must never be negative."),
        db.observe("`checkout` is called twice by the old client."),
    ]
    db.observe_many(["The total cost of the checkout redesign is high.", "A tax on levying."])
    assert {one.id for one in db.code.impact("tax.levy").episodes} == set(wanted)
    assert db.code.impact("tax.levy", memories=1).episodes[0].id == wanted[0]
    assert [one.id for one in db.what_about("tax.py").episodes] == [wanted[1]]


@pytest.mark.skipif(not shutil.which("git"), reason="needs Git")
def test_what_is_ignored_is_what_git_ignores(db, tmp_path, monkeypatch):
    names = ["a.py", "keep.py", "b_gen.py", "#c.py"]
    folders = ["", "build/", "x/", "x/build/", "x/y/", "logs/", "logs/z/", "w/", "w/src/", "n/"]
    root = write(tmp_path / "repo", {one + name: "pass" for one in folders for name in names})
    top = "/build\r\n*_gen.py\r\n!x/*_gen.py\r\nlogs/**\r\n!logs/keep.py\r\n\\#c.py\r\n[\r\nn/\r\n"
    rules = {"x/.gitignore": "y/\n!y/keep.py\n/a.py\n", "w/.gitignore": "*\n!*/\n!keep.py\n"}
    write(root, {".gitignore": b"\xef\xbb\xbf" + top.encode(), **rules})
    git(root, "init")
    write(root, {".git/info/exclude": "/keep.py\n"})
    monkeypatch.chdir(root)
    assert indexed(db) == sorted(git(root, "ls-files", "-o", "--exclude-standard", "*.py").split())


@posix
def test_what_is_skipped_is_reported(db, repo, tmp_path):
    outside = write(tmp_path / "outside", {"far.py": "def far(): pass"})
    (repo / "far.py").symlink_to(outside / "far.py")
    (repo / "far").symlink_to(outside)
    (repo / "loop").symlink_to(repo)
    os.mkfifo(repo / "pipe.py")
    files = {
        "blob.py": b"\0\1\2",
        "huge.py": b"x = 1\n" * 200_000,
        "api.go": "// Code generated by protoc. DO NOT EDIT.\npackage api",
        "app.js": "f();" * 5000,
        "env/pyvenv.cfg": "",
        "env/lib.py": "pass",
        "node_modules/a/index.js": "f()",
        "package.json": "{",
    }
    report = db.code.index(write(repo, files))
    assert {one.path: one.reason.split(" (")[0] for one in report.skipped} == {
        "far": "a link out of the repository",
        "far.py": "a link out of the repository",
        "blob.py": "binary, or UTF-16 with no byte order mark",
        "huge.py": "over 1 MiB",
        "api.go": "generated",
        "app.js": "minified",
        "env/": "a virtual environment",
        "node_modules/": "installed packages",
        "package.json": "cannot be parsed",
    }
    assert report.files == len(SHOP)
    with pytest.raises(agidb.NotFoundError, match=r"api\.go is not in the code graph: generated"):
        db.code.structure("api.go")


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-32", "cp1252"])
def test_any_encoding_and_line_ending(db, repo, encoding, ending):
    text = ending.join(["from shop import levy", "def café():", "    levy(1)"])
    write(repo, {"menu.py": text.encode(encoding)})
    use = db.code.callers("tax.levy").callers[0]
    assert (use.user.name, use.line) == ("café", 3)


def test_syntax_errors_deep_nesting_and_cycles(db, repo):
    chain = "".join(f"v{n + 1} = v{n}\n" for n in range(500))
    files = {
        "broken.py": "from shop import levy\ndef good():\n    levy(1)\ndef bad(:\n    ]\n",
        "deep.py": f"from shop import levy\nx = {'(' * 100}levy(1){')' * 100}{'.a()' * 100}",
        "deep.ts": "function f() {" * 2000 + "}" * 2000,
        "chain.py": f"from shop.army import Army\nv0 = Army()\n{chain}v500.levy()\n",
        "a.py": "from b import *\nfrom b import B\nclass A(B): pass\nx = y\ny = x\nA().levy(x)",
        "b.py": "from a import *\nfrom a import A\nclass B(A): pass\nB().z.levy(z)",
    }
    assert db.code.index(write(repo, files)).syntax_errors == ("broken.py", "deep.ts")
    assert {("broken.py", 3), ("deep.py", 2)} < set(places(db.code.callers("tax.levy").callers))
    assert ("chain.py", 503) in places(db.code.callers("Army.levy").by_name)
    assert db.code.impact("a.A").files == ("a.py", "b.py")


def test_a_damaged_or_outdated_graph_is_rebuilt(db, open_db, repo, monkeypatch):
    db.code.index()
    (file,) = db.path.glob("code/*/*")
    whole = file.read_bytes()
    for damaged in (b"rubbish" * 999, whole[:5000], whole.replace(b'"call"', b"{{{{{{"), b""):
        file.write_bytes(damaged)
        assert len(open_db(readonly=True).code.callers("tax.levy").callers) == 1
    monkeypatch.setattr(repository, "_version", lambda: "later")
    assert db.code.index().parsed == len(SHOP)


def test_a_store_that_cannot_be_written_keeps_the_graph_in_memory(db, repo):
    (db.path / code_graphs.FOLDER).write_text("in the way")
    assert not db.code.index().saved
    assert db.code.index().parsed == 0
    assert len(db.code.callers("tax.levy").callers) == 1


@posix
def test_graphs_are_private_and_go_with_their_namespace(db, open_db, repo):
    db.code.index()
    open_db(namespace="other").code.index()
    assert {path.stat().st_mode & 0o77 for path in db.path.glob("code/**/*")} == {0}
    db.retention.erase_namespace(reason="closed")
    assert len(list(db.path.glob("code/*/*"))) == 1


@pytest.mark.parametrize("start", [workers._START, "raise SystemExit"])
def test_helpers_give_the_same_rows_even_if_they_fail(repo, monkeypatch, start):
    monkeypatch.setattr(workers, "_START", start)
    monkeypatch.setattr(workers, "cores", lambda: 2)
    tasks = [workers.Task(path, "", None) for path in SHOP] * 8
    results = workers.examined_all(repo, tasks, 10**9)
    assert sorted(results) == sorted(workers.examined(repo, task) for task in tasks)
    waiting, done = workers.deque(tasks), workers.deque()
    left = workers._feed(repo, waiting, done)
    assert len(done) == len(tasks) - len(waiting) - len(left) == len(tasks) * ("serve" in start)


def test_without_the_extra_the_error_names_it(db, repo):
    script = (
        "import sys, agidb._code; assert 'tree_sitter' not in sys.modules\n"
        "sys.modules['tree_sitter'] = None\n"
        "agidb.open(sys.argv[1]).code.index()"
    )
    done = subprocess.run([sys.executable, "-c", script, db.path], capture_output=True, text=True)
    assert done.stderr.endswith('run: pip install "agidb[code]"\n')
