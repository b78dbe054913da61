"""The tutorial's chat loop runs as a user would run it, and tells the model what it should."""

import io
import runpy
from pathlib import Path

from mock_llm import MockLLM, failure

ROOT = Path(__file__).parents[2]
EXAMPLE = ROOT / "examples" / "chat.py"


def test_a_later_chat_knows_the_profile_preferences_plans_and_updates(
    open_db, tmp_path, monkeypatch, capsys
):
    open_db("chat.agidb").close()  # a store keeps its encoder, so the example loads no model
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("OPENAI_API_KEY", raising=False)

    def chat(*messages):
        with MockLLM(lambda prompt: failure(404) if prompt.endswith('"boo"') else "Noted.") as llm:
            monkeypatch.setattr("sys.argv", ["chat.py", llm.url, "any"])
            monkeypatch.setattr("sys.stdin", io.StringIO("\n".join(messages)))
            runpy.run_path(str(EXAMPLE), run_name="__main__")
        return llm.requests[-1].prompt

    chat(
        "I live in Leeds",
        "I am allergic to peanuts",
        "Always answer in metric",
        "",
        "I have a dentist appointment on 4 March 2099",
        "they pushed the dentist to the 18th",
        "boo",
        "I moved to York",
    )
    printed = capsys.readouterr()
    assert printed.out.count("Noted.") == 6
    assert "(no reply: " in printed.err
    _, profile, plans, recall, turns = chat("How hot should my oven be?").split("\n\n")
    assert "allergic to peanuts" in profile
    assert "I moved to York" in profile
    assert "I live in Leeds" not in profile
    assert plans.startswith('Coming up:\n- [Wed 2099-03-18] "I have a dentist')
    assert "Always answer in metric" in recall.partition("Today is")[0]
    assert turns == 'user: "How hot should my oven be?"'


def test_the_tutorial_shows_the_example():
    tutorial = (ROOT / "docs" / "tutorial.md").read_text("utf-8")
    shown = tutorial.partition("```py\n")[2].partition("```")[0]
    assert "def chat(" in shown
    assert shown in EXAMPLE.read_text("utf-8")
