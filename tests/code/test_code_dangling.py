"""Uses of names that are gone: all that a rename leaves behind, and no false alarms."""

import pytest
from assistants import run
from code_samples import SHOP, places, write

import agidb
from agidb.mcp.tools import TOOLS


@pytest.fixture
def root(tmp_path, monkeypatch):
    root = write(tmp_path / "repo", {".git/HEAD": "ref: refs/heads/main\n"})
    monkeypatch.chdir(root)
    return root


@pytest.fixture
def renamed(db, root):
    more = {"till.py": "import shop\nfrom shop import tax\nshop.levy(1)\ntax.levy(2)\n"}
    write(root, SHOP | more)
    assert db.code.callers("tax.levy").dangling == ()
    file = root / "shop/tax.py"
    file.write_text(file.read_text().replace("levy", "duty") + "\nDUE = levy(1)\n")
    return [
        *[("shop/__init__.py", 1), ("shop/cart.py", 1), ("shop/cart.py", 6)],
        *[("shop/tax.py", 12), ("till.py", 3), ("till.py", 4)],
    ]


@pytest.mark.parametrize("name", ["tax.levy", "shop.levy", "shop/tax.py:levy", "`tax::levy()`"])
def test_the_old_name_gives_what_still_uses_it(db, renamed, name):
    found = db.code.callers(name)
    assert (found.symbol.full_name, found.symbol.kind) == ("shop.tax.levy", "missing")
    assert (places(found.dangling), found.callers) == (renamed, ())


@pytest.mark.parametrize("name", ["duty", "shop/tax.py", "shop/", "levy"])
def test_so_do_the_new_name_the_module_and_a_namesake(db, renamed, name):
    assert places(db.code.callers(name).dangling) == renamed
    assert places(db.code.impact(name).dangling) == renamed


def test_dependencies_and_errors_after_a_rename(db, renamed):
    (use,) = db.code.dependencies("Cart.total").dangling
    assert (use.used.full_name, use.kind, use.line) == ("shop.tax.levy", "call", 6)
    assert db.code.dependencies("till.py").unresolved == ()
    assert db.code.callers("march").dangling == ()
    for question in (db.code.impact, db.code.dependencies):
        with pytest.raises(agidb.NotFoundError, match=r"__init__\.py:1 still uses it"):
            question("tax.levy")
    with pytest.raises(agidb.NotFoundError, match="no symbol"):
        db.code.callers("cart.levy")


def test_the_command_and_the_tools_show_them(db, renamed):
    for question, name in (("callers", "tax.levy"), ("dependencies", "total"), ("impact", "duty")):
        shown = run("code", question, name, "--db", str(db.stats().path)).stdout
        assert "Dangling" in shown
        assert "calls shop.tax.levy" in shown
        assert "nothing else" not in shown
        reply = TOOLS[f"code_{question}"].run(db, name)
        assert "dangling use" in reply["summary"]
        assert "shop/cart.py:6" in [one["place"] for one in reply["dangling"]]


def test_a_module_that_is_gone_from_its_package(db, root):
    write(root, SHOP)
    (root / "shop/tax.py").unlink()
    found = db.code.dependencies("shop/cart.py")
    assert (places(found.dangling), found.external) == ([("shop/cart.py", n) for n in (1, 6)], ())
    assert len(db.code.callers("tax.levy").dangling) == 3


GO = {"go.mod": "module shop\n", "tax/tax.go": "package tax\nfunc Duty() int { return len(``) }\n"}
GO_USER = {"main.go": 'package main\nimport "shop/tax"\nfunc main() { tax.Levy() }\n'}
RUST = {"Cargo.toml": '[package]\nname = "shop"\n', "src/tax.rs": "pub fn duty() {}\n"}
RUST_USER = {"src/lib.rs": "mod tax;\nuse crate::tax::levy;\nfn total() { levy(); }\n"}
TS_USER = {"cart.ts": 'import { levy } from "./tax";\nlevy();\n'}
DART_USER = {"cart.dart": "import 'tax.dart' as tax;\nvoid total() { tax.levy(); }\n"}
USER = {"cart.py": "import tax\nfrom tax import levy\nlevy()\ntax.levy()\n"}


@pytest.mark.parametrize(
    ("files", "name", "lines"),
    [
        ({"tax.py": "class A:\n    def levy(self): ...\n", **USER}, "tax.levy", [2, 3, 4]),
        ({"tax.py": "from a import *\n", "a.py": "x = 1\n", **USER}, "levy", [2, 3, 4]),
        ({"tax.py": "x = 1\n", "cart.py": "from tax import *\nlevy()\n"}, "levy", [2]),
        ({"tax.py": "x = 1\n", "test_a.py": "import tax\ntax.levy = 1\n"}, "levy", [2]),
        ({"tax.ts": "export function duty() {}\n", **TS_USER}, "levy", [1, 2]),
        (
            {"a.js": "export let b;\n", "c.js": 'import * as a from "./a";\na.levy();\n'},
            "levy",
            [2],
        ),
        (GO | GO_USER, "tax.Levy", [3]),
        (GO | {"tax/due.go": "package tax\nfunc Due() { Levy() }\n"}, "Levy", [2]),
        (RUST | RUST_USER, "crate::tax::levy", [2, 3]),
        ({"tax.dart": "void duty() {}\n", **DART_USER}, "levy", [2]),
    ],
)
def test_in_each_language(db, root, files, name, lines):
    write(root, files)
    assert [use.line for use in db.code.callers(name).dangling] == lines


@pytest.mark.parametrize(
    "files",
    [
        *(
            {"tax.py": text, **USER}
            for text in (
                "def __getattr__(name): ...\n",
                "globals().update(levy=1)\n",
                "import sys\nsetattr(sys.modules[__name__], 'le' + 'vy', 1)\n",
                "from elsewhere import *\n",
                "from elsewhere import levy\n",
                "def start():\n    global levy\n    levy = 1\n",
                "with open('x') as (levy, other): ...\n",
                "type levy = int\n",
                "def broken(:\n",
                "import tax\n",
            )
        ),
        USER,
        {"tax.pyi": "x: int\n", **USER},
        {"tax.py": "x = 1\n", "tax.pyi": "def levy(): ...\n", **USER},
        {"tax/other.py": "x = 1\n", **USER},
        {"tax/__init__.py": "", "tax/levy.cpython-312.so": b"\0", **USER},
        {"tax.py": "x = 1\n", "main.py": "import tax\ntax.levy = print\n", **USER},
        *(
            {"tax.py": "x = 1\n", "json.py": "x = 1\n", "cart.py": f"import tax, json\n{text}"}
            for text in (
                "try:\n    from tax import levy\nexcept ImportError:\n    pass\nlevy()\n",
                "if hasattr(tax, 'levy'):\n    tax.levy()\n",
                "print(tax.__file__, tax.x.real, json.loads)\n",
                "def f(tax, levy):\n    return tax.levy(), levy()\n",
                "match 1:\n    case [levy]: levy()\n",
            )
        ),
        {"tax.js": "Object.assign(module.exports, made());\n", **TS_USER},
        {"tax.ts": 'export * from "elsewhere";\n', **TS_USER},
        {"a.js": "export default made();\n", "c.js": 'import a from "./a";\na.levy();\n'},
        GO | GO_USER | {"tax/z.go": "// Code generated by x. DO NOT EDIT.\npackage tax\n"},
        RUST | RUST_USER | {"src/tax.rs": "make!(levy);\n"},
        RUST | {"src/lib.rs": '#[path = "x.rs"]\nmod far;\nfn f() { far::levy(); }\n'},
        {"tax.dart": "typedef levy = int;\n", **DART_USER},
    ],
)
def test_a_name_that_is_dynamic_or_from_outside_is_no_alarm(db, root, files):
    write(root, files)
    for file in db.code.structure().files:
        assert db.code.dependencies(file.path).dangling == ()
