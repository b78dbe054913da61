"""The manual: its examples run and give what they say, and its links lead somewhere."""

import ast
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner
from media_samples import drawing, saved, spoken

from agidb.cli import main

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
REFERENCE = sorted(ROOT.glob("docs/reference/*.md"))
WITH_COMMANDS = ("tutorial.md", "cli.md")


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.M | re.S)


def is_literal(text):
    try:
        ast.literal_eval(text)
    except (ValueError, SyntaxError):
        return False
    return True


def checking(line):
    """`print(x)  # text` must print that text, and `x  # literal` must be equal to it."""
    code, _, comment = line.partition("  # ")
    indent, statement = code[: len(code) - len(code.lstrip())], code.strip()
    if statement.startswith("print(") and comment:
        return (
            f"{indent}assert (said := ' '.join(map(str, [{statement[6:-1]}]))) == {comment!r}, said"
        )
    if is_literal(comment) and " = " not in statement:
        return f"{indent}assert (found := {statement}) == {comment}, found"
    return line


def give_media():
    if not shutil.which("espeak-ng"):
        pytest.skip("needs espeak-ng")
    saved(Path("fuses.jpg"), drawing(1))
    saved(Path("fuses-cropped.png"), drawing(1)[20:, 20:])
    saved(Path("memo.wav"), spoken("The meeting has been moved to Friday afternoon."))


@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if blocks(page, "python") or page.name in WITH_COMMANDS],
    ids=lambda page: page.name,
)
def test_the_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("AGIDB_PATH", str(tmp_path / "default.agidb"))
    if page.name == "media.md":
        give_media()
    lines = "\n".join(blocks(page, "python")).splitlines()
    Path("example.py").write_text("\n".join(map(checking, lines)), "utf-8")
    ran = subprocess.run([sys.executable, "example.py"], capture_output=True, text=True)
    assert ran.returncode == 0, ran.stderr
    typed = "".join(blocks(page, "console")) * (page.name in WITH_COMMANDS)
    for command in re.findall(r"^\$ agidb (.*)", typed, re.M):
        result = CliRunner().invoke(main, shlex.split(command, comments=True))
        assert result.exit_code == 0, result.output


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text("utf-8"), re.M)
    return {re.sub(r"[^\w\- ]", "", one.lower()).replace(" ", "-") for one in headings}


@pytest.mark.parametrize("page", PAGES + REFERENCE, ids=lambda page: str(page.relative_to(ROOT)))
def test_the_links_lead_somewhere(page):
    broken = []
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / path if path else page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            broken.append(f"{path}#{anchor}")
    assert broken == []


def test_the_readme_leads_to_every_page():
    readme = PAGES[0].read_text("utf-8")
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in readme] == []
