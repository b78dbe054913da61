"""An episode's files are named wherever it is shown."""

import json

import pytest
from assistants import run
from mcp import Client
from mcp_clients import blocking
from media_samples import saved, tone, toys, wav

from agidb.mcp.access import Access, Scope
from agidb.mcp.engines import EnginePool, open_scope
from agidb.mcp.server import build_server


@pytest.fixture
def heard(open_db, tmp_path):
    db, file = open_db(media=toys()), saved(tmp_path / "bell.wav", wav(tone(440)))
    id = db.observe_multimodal(text="The door bell", audio=file, session_id="one")
    db.observe_multimodal(text="A kettle", audio=wav(tone(880)))
    return str(db.stats().path), id, db.get(id).media[0].path


def test_the_command_shows_them(heard):
    store, id, path = heard
    for words in (("inspect", id), ("sessions", "timeline", "one")):
        assert f"audio, 1.0 s: {path}" in run(*words, "--db", store).stdout
    assert (
        json.loads(run("inspect", id, "--db", store, "--json").stdout)["media"][0]["path"] == path
    )


def test_the_tools_show_them(heard, tmp_path):
    _, id, path = heard
    files, engines = [{"kind": "audio", "path": path}], EnginePool(open_scope)
    access = Access(Scope(tmp_path / "memory.agidb", readonly=True))
    with blocking(Client(build_server(engines, lambda _: access))) as model:
        assert model.recall(cue="door bell")["matches"][0]["media"] == files
        assert "bell.wav" in model.text
        assert model.get(id=id)["media"] == files
        assert model.timeline(session_id="one")["entries"][0]["media"] == files
        assert model.timeline()["entries"][0]["media"] == [{"kind": "audio"}]
    engines.close()
