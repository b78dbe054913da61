"""How soon an import can be searched, beside the model's own pace. Linux only.

python -m asv_benchmarks.importing BEAM_FOLDER            # words a second, and memory
python -m asv_benchmarks.importing BEAM_FOLDER new-user   # a million words, by the command
"""

import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import agidb
from agidb.evals.datasets import Message, read_beam

_MODEL_WORDS, _MILLION = 40_000, 1_000_000
_HIDDEN = {
    "which instrument am I learning to play?": "I have started learning to play the cello.",
    "where is the spare key?": "We keep the spare key under the blue flowerpot.",
    "what am I allergic to?": "I found out that I have an allergy to walnuts.",
    "when is my sister's birthday?": "My sister was born on 14 February 1991.",
    "what is my dog's name?": "My greyhound is called Pistachio.",
}
_IMPORT = """
import sys, time, agidb
from agidb._encode import quick
store, file, stages = sys.argv[1:]
if stages == "1":
    quick.MIN_CHARACTERS = sys.maxsize
with agidb.open(store, timezone="UTC", extractor=None if stages == "1" else "builtin") as db:
    db.recall("load the model")
    started = time.perf_counter()
    db.import_from(file, refine=False)
    seconds = time.perf_counter() - started
print(seconds, int(open("/proc/self/status").read().split("VmHWM:")[1].split()[0]) / 1024)
"""


def _about(words: int, said: Sequence[Message]) -> Iterator[Message]:
    """Yield messages up to a count of words, going round again in other sessions."""
    for lap in range(words):
        for one in said:
            if words <= 0:
                return
            words -= len(one.text.split())
            yield replace(one, session=f"{one.session} {lap}")


def _write_chatgpt_export(messages: Sequence[Message], file: Path) -> int:
    """Write a `conversations.json`, and return how many words it has."""
    chats: dict[str, dict[str, dict[str, object]]] = {}
    for number, one in enumerate(messages):
        nodes, id = chats.setdefault(one.session, {}), f"m{number}"
        message = {
            "id": id,
            "author": {"role": one.speaker},
            "create_time": one.at.timestamp() + number,
            "content": {"content_type": "text", "parts": [one.text]},
        }
        nodes[id] = {"id": id, "parent": next(reversed(nodes), None), "message": message}
    export = [
        {"id": name, "title": name, "mapping": nodes, "current_node": next(reversed(nodes))}
        for name, nodes in chats.items()
    ]
    file.write_text(json.dumps(export), "utf-8")
    return sum(len(one.text.split()) for one in messages)


def _pace(messages: Sequence[Message], stages: int) -> tuple[float, float]:
    """Return the words a second until all can be found, and the peak megabytes."""
    with tempfile.TemporaryDirectory() as scratch:
        words = _write_chatgpt_export(messages, file := Path(scratch, "conversations.json"))
        command = [sys.executable, "-Wignore", "-c", _IMPORT, f"{scratch}/store", file, str(stages)]
        seconds, megabytes = map(float, subprocess.check_output(command).split())
    print(
        f"{stages} stage(s), {words:9,} words: {words / seconds:7,.0f} a second, {megabytes:.0f} MB"
    )
    return words / seconds, megabytes


def compare(said: Sequence[Message]) -> None:
    """The rival signs in context on every core. It has no extractor, so the model sets its pace."""
    all_words = sum(len(one.text.split()) for one in said)
    model, _ = _pace(list(_about(_MODEL_WORDS, said)), 1)
    quick, _ = _pace(said, 2)
    small, large = (_pace(list(_about(all_words * n // 10, said)), 2)[1] for n in (3, 30))
    print(f"{quick / model:.1f} times the model's pace; for ten times the words, ", end="")
    print(f"{large / small:.2f} times the memory")


def new_user(said: Sequence[Message]) -> None:
    """Run the two commands that a new user would, on an export that hides some statements."""
    messages = list(_about(_MILLION, said))
    for n, text in enumerate(_HIDDEN.values(), start=1):
        at = len(messages) * n // (len(_HIDDEN) + 1)
        messages.insert(at, replace(messages[at], text=text, speaker="user"))
    with tempfile.TemporaryDirectory() as scratch:
        words = _write_chatgpt_export(messages, file := Path(scratch, "conversations.json"))
        command, store = [sys.executable, "-m", agidb.__name__], f"--db={scratch}/store"
        started = time.perf_counter()
        subprocess.run([*command, "import", file, "--no-refine", store], check=True)
        for question, text in _HIDDEN.items():
            answer = subprocess.check_output([*command, "recall", question, "--json", store])
            found = [match["text"] for match in json.loads(answer)["matches"]]
            place = f"match {found.index(text) + 1}" if text in found else "MISSED"
            print(f"{words:,} words, at {time.perf_counter() - started:.1f} s, {place}: {question}")


if __name__ == "__main__":
    chats = read_beam(sys.argv[1])
    turns = [replace(m, session=f"{c.name} {m.session}") for c in chats for m in c.messages]
    (new_user if sys.argv[2:] == ["new-user"] else compare)(turns)
