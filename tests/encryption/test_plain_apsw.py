"""Plain APSW ignores a key, so agidb must refuse one. `.ci/run` also tries the real thing."""

import subprocess
import sys

import apsw
import pytest
from store_probes import plain_only

import agidb

pytestmark = plain_only


def test_a_key_is_refused_and_a_plain_store_works(open_db, tmp_path, monkeypatch):
    monkeypatch.delattr(apsw, "mc_version", raising=False)
    with pytest.raises(agidb.StoreError, match="pip install apsw-sqlite3mc"):
        open_db(encryption_key=bytes(32))
    assert not list(tmp_path.iterdir())
    with open_db() as db:
        db.observe("The kayak is blue")
    with pytest.raises(agidb.StoreError, match="pip install apsw-sqlite3mc"):
        agidb.encryption.encrypt(db.path, bytes(32))
    assert open_db().recall("kayak").matches[0].text == "The kayak is blue"


def test_a_plain_store_does_not_import_cryptography(tmp_path):
    script = (
        "import sys, agidb; db = agidb.open(sys.argv[1], encoder='lexical'); db.observe('a note');"
        "db.recall('note'); db.doctor(); db.close(); print('cryptography' in sys.modules)"
    )
    done = subprocess.run([sys.executable, "-c", script, tmp_path], capture_output=True, text=True)
    assert done.stdout == "False\n", done.stderr
