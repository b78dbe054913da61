"""`agidb serve` with a key for each tenant."""

import pytest
from mcp_clients import blocking, remote, serving
from store_probes import plain_only

import agidb
from agidb.mcp import http
from agidb.mcp.tokens import Tokens

pytestmark = plain_only


def test_each_tenant_has_its_key_and_one_without_gets_no_plain_store(tmp_path):
    tokens, folder = Tokens(tmp_path / "team"), tmp_path / "keys"
    keys = {name: agidb.encryption.create_key(folder / f"{name}.key") for name in ("acme", "bolt")}
    with serving(tokens, key_dir=folder) as url:

        def observe(tenant):
            with blocking(remote(url, tokens.create(tenant, tenant=tenant)[0], "legacy")) as client:
                return client.call("observe", text=f"{tenant} buys kayaks").is_error

        assert [observe(tenant) for tenant in (*keys, "keyless")] == [False, False, True]
    stores = tokens.root / "tenants"
    assert {path.stem for path in stores.iterdir()} == keys.keys()
    with agidb.open(stores / "acme.agidb", namespace="acme", encryption_key=keys["acme"]) as db:
        assert [episode.text for episode in db.between()] == ["acme buys kayaks"]
    with pytest.raises(agidb.EncryptionKeyError):
        agidb.open(stores / "bolt.agidb", encryption_key=keys["acme"])


def test_the_keys_may_not_lie_among_the_stores(tmp_path):
    with pytest.raises(agidb.InputError, match="keep it elsewhere"):
        http.team_app(Tokens(tmp_path), key_dir=tmp_path / "keys", encoder="lexical")
