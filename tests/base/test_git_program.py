"""Git is taken from the PATH's absolute folders, and never from the working folder."""

import os
import sys

import pytest

from agidb._base.git import git_program


@pytest.mark.parametrize(("platform", "name"), [("win32", "git.exe"), ("linux", "git")])
def test_a_git_in_the_working_folder_is_passed_over(tmp_path, monkeypatch, platform, name):
    (tmp_path / "bin").mkdir()
    for file in (tmp_path / name, tmp_path / "bin" / name):
        file.touch(0o755)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "platform", platform)
    monkeypatch.setenv("PATH", os.pathsep.join(["", ".", str(tmp_path / "bin")]))
    assert git_program() == str(tmp_path / "bin" / name)
    monkeypatch.setenv("PATH", os.pathsep.join(["", ".", "bin"]))
    with pytest.raises(FileNotFoundError, match="install it"):
        git_program()
