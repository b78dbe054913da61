"""Seeding a project's memory, and the commands and tools around the code graph."""

import json
import shutil
import subprocess

import pytest
from click.testing import CliRunner
from code_samples import SHOP, git, write

import agidb
from agidb.cli import main
from agidb.integrations.clients.blocks import MARKDOWN, marked
from agidb.integrations.project import namespace_of

pytestmark = pytest.mark.skipif(not shutil.which("git"), reason="needs Git")

README = """\
# Shop

Sells tea.

## Install

```sh
# not a heading
pip install shop
```

Deploy
------

Ship on Mondays, with password=hunter2secret.
"""
DOCUMENTS = {
    "README.md": README,
    "LICENSE.md": "Permission is granted.",
    "docs/guide.rst": "=====\nGuide\n=====\n\nBrewing\n-------\n\nSteep for three minutes.\n",
    "docs/adr/0001-rounding.md": "# Rounding\n\nDate: 2023-05-04\n\n## Decision\n\nlevy rounds up.",
}


@pytest.fixture
def repo(tmp_path, monkeypatch):
    root = write(tmp_path / "site", SHOP | DOCUMENTS)
    git(root, "init")
    git(root, "add", "shop")
    git(root, "commit", "-m", "Fix the rounding of levy\n\nFloats lost a cent.")
    monkeypatch.chdir(root / "shop")
    return root


def current(db):
    return {one.text: one for one in db.between() if not one.superseded_by}


def counts(report):
    return report.sections, report.decisions, report.commits, report.outlines, report.superseded


def test_documents_commits_and_symbols_are_seeded_once(db, repo):
    assert counts(db.code.bootstrap(dry_run=True)) == (4, 1, 1, 3, 0)
    assert not current(db)
    assert counts(db.code.bootstrap()) == (4, 1, 1, 3, 0)
    seeded = current(db)
    assert "docs/guide.rst: Guide > Brewing\n\nSteep for three minutes." in seeded
    assert not any("hunter2" in text or "Permission" in text for text in seeded)
    assert any("def levy(amount) - The tax that is due" in text for text in seeded)
    assert [str(fact) for fact in db.what_about("shop.tax.levy").facts] == [
        "shop.tax.levy is defined in shop/tax.py"
    ]
    fix, decision = db.code.impact("tax.levy").episodes
    assert (fix.speaker, fix.at.isoformat()) == ("Ana", "2024-03-01T10:00:00+00:00")
    assert "Floats lost a cent" in fix.text
    assert "shop/tax.py" in fix.text
    assert decision.at.year == 2023
    assert counts(db.code.bootstrap()) == (0, 0, 0, 0, 0)
    assert current(db) == seeded


def test_edits_supersede_and_can_be_undone(db, repo):
    db.code.bootstrap()
    before = {text for text in current(db) if not text.startswith("The last commit")}
    write(repo, {"README.md": README.replace("Mondays", "Fridays")})
    (repo / "docs/guide.rst").rename(repo / "guide.bak")
    git(repo, "add", "README.md")
    git(repo, "commit", "-m", "Ship later", date="2024-04-01T10:00:00+00:00")
    assert counts(db.code.bootstrap()) == (0, 0, 1, 0, 3)  # and which commit is the last
    assert not any("Mondays" in text or "Steep" in text for text in current(db))
    assert counts(db.code.bootstrap(symbols=False)) == (0, 0, 0, 0, 0)
    write(repo, {"README.md": README})
    (repo / "guide.bak").rename(repo / "docs/guide.rst")
    assert counts(db.code.bootstrap()) == (0, 0, 0, 0, 2)
    assert before < set(current(db))


def test_a_moved_repository_is_the_same_and_a_namesake_is_not(db, repo, tmp_path):
    db.code.bootstrap()
    clone = shutil.copytree(repo, tmp_path / "moved")
    assert counts(db.code.bootstrap(clone)) == (0, 0, 0, 0, 0)
    report = db.code.bootstrap(
        write(tmp_path / "other/site", {"README.md": "# Shop\n\nSells ink."})
    )
    assert counts(report) == (1, 0, 0, 0, 0)
    assert [one.path for one in report.skipped] == ["commits"]


def test_empty_commits_and_histories(db, tmp_path):
    root = write(tmp_path / "new", {"README": "word " * 2000})
    git(root, "init")
    assert counts(db.code.bootstrap(root)) == (3, 0, 0, 0, 0)
    git(root, "commit", "--allow-empty", "-m", "Start")
    git(root, "add", ".")
    git(root, "commit", "--allow-empty-message", "-m", "")
    assert counts(db.code.bootstrap(root)) == (0, 0, 2, 0, 0)


def test_a_read_only_engine_cannot_bootstrap(db, open_db, repo):
    with pytest.raises(agidb.ReadOnlyError):
        open_db(readonly=True).code.bootstrap()


def test_the_commands_for_a_user_with_no_store(repo, tmp_path):
    store = tmp_path / "new.agidb"

    def run(*arguments, status=0):
        options = ["--db", str(store), "--encoder", "lexical"]
        result = CliRunner().invoke(main, [*options, *arguments])
        assert result.exit_code == status, result.output
        return result

    assert "shop/cart.py:6  shop.cart.Cart.total  call" in run("code", "callers", "tax.levy").stdout
    assert "ambiguous" in run("code", "callers", "levy", status=1).stderr
    assert "Would add 4 sections" in run("bootstrap", "--dry-run").stdout
    assert "is not a folder" in run("code", "index", "nowhere", status=1).stderr
    assert not store.exists()
    assert "5 files" in run("code", "index").stdout
    assert "1 commit" in run("bootstrap", "--project").stdout
    assert "Floats lost a cent" in run("code", "impact", "tax.levy", "--project").stdout
    assert "Floats lost a cent" in run("--namespace", namespace_of(repo), "recall", "cent").stdout
    assert "Floats" not in run("code", "impact", "tax.levy").stdout
    assert json.loads(run("code", "impact", "RATE", "--json").stdout)["tests"] == [
        "tests/test_cart.py"
    ]
    assert "    def total(self)" in run("code", "structure").stdout
    assert "outside the repository: math" in run("code", "dependencies", "tax.py").stdout


def test_the_tools_are_local_and_answer(db, repo):
    from agidb.mcp.access import Right
    from agidb.mcp.replies import as_text, fit_to_budget
    from agidb.mcp.tools import code

    db.observe("We decided that levy rounds up.")
    expected = {
        code.code_index: ((), "5 files"),
        code.code_structure: ((), "shop/cart.py: Cart, checkout"),
        code.code_callers: (("tax.levy",), "shop/cart.py:6"),
        code.code_dependencies: (("checkout",), "shop.cart.Cart.total"),
        code.code_impact: (("tax.levy",), "rounds up"),
    }
    for tool, (arguments, text) in expected.items():
        assert Right.PROJECT in tool.needs
        assert tool.read_only
        assert text in as_text(fit_to_budget(tool.run(db, *arguments), 2000))


def test_what_was_erased_or_hooked_is_not_seeded_again(db, repo):
    head = subprocess.check_output(["git", "rev-parse", "HEAD"], cwd=repo, text=True).strip()
    db.observe("Fix the rounding of levy", key=f"git:{head}")
    assert db.code.bootstrap().commits == 0
    db.unlearn(concept="Brewing", reason="test", erase=True)
    again = db.code.bootstrap()
    assert (counts(again), len(again.skipped)) == ((0, 0, 0, 0, 0), 1)


def test_a_project_that_is_set_up_keeps_its_memory_to_itself(repo, tmp_path):
    def run(*arguments):
        shared = ["--db", str(tmp_path / "store"), "--encoder", "lexical"]
        result = CliRunner().invoke(main, [*shared, *arguments])
        assert result.exit_code == 0, result.output
        return result.output

    run("init")
    run("bootstrap")
    assert "three minutes" not in run("recall", "how", "long", "to", "steep")
    assert "three minutes" in run("recall", "--project", "how long to steep")
    assert namespace_of(repo) in run("export", str(tmp_path / "default.jsonl"))


def test_the_block_that_init_writes_is_not_seeded(db, tmp_path):
    block = marked("## Memory\n\nCall recall first.", MARKDOWN)
    files = {"AGENTS.md": f"# Rules\n\nUse tabs.\n\n{block}\nBe brief.\n", "CLAUDE.md": block}
    db.code.bootstrap(write(tmp_path / "site", files), commits=0, symbols=False)
    (text,) = current(db)
    assert text.split() == ["AGENTS.md:", "Rules", "Use", "tabs.", "Be", "brief."]


def test_what_stays_unlearned_names_the_remedy(db, repo):
    db.code.bootstrap(symbols=False)
    db.unlearn(source="bootstrap")
    assert any("agidb restore" in one.reason for one in db.code.bootstrap(symbols=False).skipped)
