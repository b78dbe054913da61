"""`agidb eval`, from a file to a report."""

import json
import shlex
import sys
from pathlib import Path
from typing import Any

import eval_samples as samples
import pytest
from click.testing import CliRunner, Result
from mock_llm import MockLLM, Reply

import agidb
from agidb.cli import main

NEWEST_FIRST_PEER = """
import json, sys
for line in sys.stdin:
    request = json.loads(line)
    if request["op"] == "describe":
        reply = {"name": "newest"}
    elif request["op"] == "add":
        ids = [message["id"] for message in reversed(request["messages"])]
        reply = {"added": len(ids)}
    else:
        reply = {"ids": ids[: request["k"]], "elapsed_ms": 7}
    print(json.dumps(reply), flush=True)
"""


@pytest.fixture
def locomo(tmp_path: Path) -> Path:
    return samples.write(tmp_path / "locomo.json", samples.locomo())


def evaluate(*arguments: object) -> Result:
    command = ["--encoder", "lexical", "eval", *map(str, arguments)]
    return CliRunner().invoke(main, command, catch_exceptions=False)


def report(*arguments: object) -> Any:
    result = evaluate(*arguments, "--json")
    assert result.exit_code == 0, result.stderr
    return json.loads(result.stdout)


def refusal(*arguments: object) -> str:
    result = evaluate(*arguments)
    assert result.exit_code != 0
    (line,) = result.stderr.splitlines()
    return line


def python(program: str) -> str:
    return shlex.join([sys.executable, "-c", program])


def recall_of(system: Any) -> Any:
    return system["turns"]["overall"]["fraction"]["mean"]


def test_the_report_is_readable(locomo: Path) -> None:
    text = evaluate("locomo", locomo, "--noise", "--sessions", 1).stdout
    assert text.startswith("LoCoMo: 3 questions, 5 messages in 2 stores\n")
    for part in (f"{agidb.hdc.backend()} kernel", "recall@10", "Session recall@1", "agidb, typos"):
        assert part in text


def test_each_format_runs(locomo: Path, tmp_path: Path) -> None:
    paths = {
        "locomo": locomo,
        "beam": samples.beam(tmp_path / "beam"),
        "longmemeval": samples.write(tmp_path / "s.json", samples.longmemeval()),
        "realtalk": samples.write(tmp_path / "chat.json", samples.realtalk()),
    }
    for name, path in paths.items():
        assert recall_of(report(name, path)["systems"][0]) == 1  # ten matches hold every message


def test_together_among_other_chats(locomo: Path, tmp_path: Path) -> None:
    result = report("locomo", locomo, "--together", "--among", samples.beam(tmp_path / "beam"))
    assert (result["memories"], result["messages"], result["questions"]) == (1, 8, 3)


def test_the_cache_is_reused_until_the_data_changes(locomo: Path, tmp_path: Path) -> None:
    cache = tmp_path / "cache"

    def stores() -> set[tuple[str, int]]:
        report("locomo", locomo, "--cache", cache)
        return {(store.name, store.stat().st_ino) for store in cache.iterdir()}

    built = stores()
    assert len(built) == 2
    assert stores() == built
    locomo.write_text(locomo.read_text().replace("tomatoes", "beans"))
    assert len(stores() - built) == 1


def test_the_log_has_a_stamped_line_for_each_cue(locomo: Path, tmp_path: Path) -> None:
    result = report("locomo", locomo, "--limit", 1, "--log", tmp_path / "log")
    clean, constructed = map(json.loads, (tmp_path / "log").read_text().splitlines())
    assert (clean["version"], clean["commit"]) == (agidb.__version__, result["commit"])
    assert (clean["kind"], clean["evidence"], clean["turn_recall"]) == ("clean", ["D2:1"], 1)
    assert (constructed["kind"], constructed["turn_recall"]) == ("constructed", None)


def test_baselines(locomo: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    lexical = agidb.models.encoder("lexical")
    monkeypatch.setattr(agidb.models, "encoder", lambda name: lexical)
    systems = report("locomo", locomo, "--baselines", "--without-agidb", "-k", 1)["systems"]
    assert [system["name"] for system in systems] == ["BM25", "cosine", "hybrid"]
    assert [recall_of(system) for system in systems] == [2.5 / 3] * 3
    assert systems[0]["trust"] is None


def test_a_peer_is_scored_and_reports_its_own_time(locomo: Path) -> None:
    _, peer = report("locomo", locomo, "-k", 1, "--peer", python(NEWEST_FIRST_PEER))["systems"]
    assert (peer["name"], recall_of(peer), peer["p95_ms"]) == ("newest", 0.5 / 3, 7)


@pytest.mark.parametrize(
    ("command", "complaint"),
    [
        ("", "cannot start"),
        ("./no-such-peer", "cannot start"),
        (python("raise SystemExit('no model')"), "stopped without a reply ('no model')"),
        (python("print('hello')"), "not JSON"),
        (python(NEWEST_FIRST_PEER.replace("len(ids)", "0")), "did not confirm all 3"),
        (python(NEWEST_FIRST_PEER.replace('message["id"]', '"x"')), "never given"),
        (python(NEWEST_FIRST_PEER.replace("7", "None")), "ids and elapsed_ms"),
    ],
    ids=["blank", "missing", "crashes", "chatters", "forgets", "invents", "untimed"],
)
def test_a_broken_peer_gets_one_line(locomo: Path, command: str, complaint: str) -> None:
    assert complaint in refusal("locomo", locomo, "--without-agidb", "--peer", command)


def test_answers_are_generated_and_judged(locomo: Path) -> None:
    def reply(prompt: str) -> str:
        if prompt.endswith("Answer:"):
            return "In 2022"
        return "CORRECT" if "Reference: 2022" in prompt else "WRONG"

    with MockLLM(reply) as server:
        result = report("locomo", locomo, "--answer-url", server.url, "--answer-model", "mock")
    answers = result["systems"][0]["answers"]
    means = [answers[name]["mean"] for name in ("bleu1", "f1", "judged_correct")]
    assert means == pytest.approx([1 / 2 / 3, 2 / 3 / 3, 1 / 3])
    assert len(server.requests) == 6
    assert "I bought a kayak in 2022." in server.requests[0].prompt


def test_a_failing_endpoint_stops_the_run(locomo: Path) -> None:
    with MockLLM(Reply(status=500)) as server:
        assert "500" in refusal("locomo", locomo, "--answer-url", server.url, "--answer-model", "m")


def test_mistakes_get_one_line(locomo: Path, tmp_path: Path) -> None:
    assert "'question_id' is missing" in refusal("longmemeval", locomo)
    assert "no BEAM chats" in refusal("beam", locomo)
    assert "Recognizers-Text" in refusal("dates", locomo)
    assert "line 1" in refusal("extraction", "--persona", locomo)
    assert "needs --together" in refusal("locomo", locomo, "--among", locomo)
    assert "in both data sets" in refusal("locomo", locomo, "--together", "--among", locomo)
    assert "go together" in refusal("locomo", locomo, "--answer-model", "m")
    assert "overwrite" in refusal("locomo", locomo, "--log", locomo)
    assert "cannot write" in refusal("locomo", locomo, "--log", tmp_path)
    assert "cannot keep a store" in refusal("locomo", locomo, "--cache", locomo)


def test_extraction(monkeypatch: pytest.MonkeyPatch, tmp_path: Path) -> None:
    story = {"earlier": "I live in Oslo.", "later": "I moved to Rome.", "question": "Where am I?"}
    (tmp_path / "updates.jsonl").write_text(json.dumps(story))
    sentence = {"text": "I live in Oslo.", "facts": [["user", "lives in", "Oslo"]]}
    (tmp_path / "extraction.jsonl").write_text(json.dumps(sentence))
    monkeypatch.setattr("agidb.evals.extraction._DATA", tmp_path)
    result = report("extraction")
    assert (result["sentences"]["triples"]["f1"], result["updates"]["stories"]) == (1, 1)


def test_dates(tmp_path: Path) -> None:
    spec = samples.write(tmp_path / "spec.json", [{"Input": "no time here", "Results": []}])
    assert report("dates", spec)["no_time"] == {"right": 1, "total": 1, "share": 1.0}
