"""A project is known by its repository."""

import pytest
from assistants import git, repository, scratch_home

import agidb
from agidb.integrations.project import NAME_FILE, namespace_of


@pytest.fixture
def home(tmp_path, monkeypatch):
    return scratch_home(tmp_path, monkeypatch)


def test_the_name_survives_a_repositorys_life(home):
    site = home / "site"
    (site / "src").mkdir(parents=True)
    names = [namespace_of(site), namespace_of(repository(site)), namespace_of(site / "src")]
    git(site, "commit", "--allow-empty", "-m", "First")
    git(site, "remote", "add", "origin", "https://example.com/ana/site")
    names += [namespace_of(site), namespace_of(site.rename(home / "moved"))]
    assert len(set(names)) == 1
    assert names[0].startswith("site-")
    assert namespace_of(repository(site)) != names[0]  # a new one in the old place


def test_clones_agree_however_the_remote_is_spelled(home):
    remotes = (
        "https://example.com/ana/site",
        "https://ana:hunter2@Example.com/ana/site.git/",
        "https://ana:hun/ter@2@example.com:443/ana/site.git?token=hunter2",
        "git@example.com:ana/site.git",
        "ssh://git@example.com:22/Ana/site",
    )
    names = {namespace_of(repository(home / str(at), url)) for at, url in enumerate(remotes)}
    (name,) = names
    assert name.startswith("site-")
    assert namespace_of(repository(home / "site", "git@example.com:bo/site.git")) != name


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_the_user_may_choose_the_name(home, encoding):
    (repository(home / "site") / ".git" / NAME_FILE).write_bytes("Łódź \r\n".encode(encoding))
    assert namespace_of(home / "site") == "Łódź"


def test_a_missing_folder_is_refused(home):
    with pytest.raises(agidb.InputError, match="not a folder"):
        namespace_of(home / "missing")
