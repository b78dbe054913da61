"""What a hook's process loads, and recall without the model."""

import json
import subprocess
import sys

import pytest

import agidb
from agidb._encode.bert import Bert
from agidb._encode.model_catalog import MINILM, MINILM_GRAPH
from agidb._encode.model_files import ModelFiles
from agidb._encode.word_table import WordTable

NOTES = [
    "Our physician is Dr. Okafor, at the clinic on Mill Road.",
    "We decided to use Postgres for billing.",
    "My puppy chewed the sofa again.",
    "I prefer tabs over spaces.",
]
UNNEEDED = {"onnxruntime", "tokenizers", "huggingface_hub", "chardet", "regex", "logging"}
UNNEEDED |= {"agidb._floors.episodic.api", "agidb._base.transcripts", "agidb.types.exported"}
HOOK = """
import sys
from agidb.cli import main
from agidb.cli.commands import hook
hook._TIME_LIMITS_S.update(start=600, prompt=600)
try:
    main()
finally:
    print(*sys.modules, file=sys.stderr)
"""


@pytest.mark.parametrize("encoder", ["lexical", "minilm"])
@pytest.mark.parametrize("hook", ["start", "prompt"])
def test_a_hook_loads_no_model_and_nothing_for_writing(open_db, hook, encoder):
    db = open_db(encoder=encoder)
    db.observe_many({"text": text, "session_id": "old"} for text in NOTES)
    done = subprocess.run(
        [sys.executable, "-c", HOOK, "hook", hook, "--db", db.path, "--namespace", "default"],
        input=json.dumps({"prompt": "What did we decide to use for billing — it’s Postgres?"}),
        capture_output=True,
        encoding="utf-8",
        check=True,
    )
    assert "Postgres for billing" in done.stdout
    loaded = set(done.stderr.split())
    assert "agidb.engine" in loaded
    assert not loaded & UNNEEDED
    assert ("agidb._recall.search" in loaded) == (hook == "prompt")


@pytest.mark.model
def test_the_quick_encoder_finds_what_shares_no_word(open_db):
    open_db(encoder="minilm").observe_many(NOTES)
    db = open_db(encoder="quick", readonly=True)
    assert db.recall("Who is the doctor?").matches[0].text == NOTES[0]
    assert db.recall("What did the dog do?").matches[0].text == NOTES[2]
    assert all(
        db.recall(cue).matches for cue in ("?", "東京 🙂", "\u200b", "x" * 500, "a b " * 400)
    )


def test_the_quick_encoder_never_writes_and_is_any_other_store_s_own(open_db):
    own = open_db()
    own.observe_many(NOTES)
    with pytest.raises(agidb.EncoderError, match="readonly=True"):
        open_db(encoder="quick")
    quick = open_db(encoder="quick", readonly=True)
    assert quick.recall("billing").matches == own.recall("billing").matches


@pytest.mark.model
def test_the_table_spells_as_the_model_s_tokenizer_does():
    files = ModelFiles(MINILM)
    bert, table = Bert(files), WordTable(files)
    for word in ("Málaga", "don't", "unsubscribable", "parse_http", "3.14", "P-201", "🙂", "Ærø"):
        assert table.ids(word) == bert.ids(word), word


@pytest.mark.model
def test_a_cut_model_file_is_reported(open_db, tmp_path):
    open_db(encoder="minilm").observe(NOTES[0])
    folder = agidb.models.pull("minilm", to=tmp_path / "models")
    with (folder / MINILM_GRAPH).open("r+b") as file:
        file.truncate(1 << 20)
    with pytest.raises(agidb.EncoderError, match="pinned hash"):
        open_db(encoder="quick", readonly=True, model_dir=folder).recall("doctor")
