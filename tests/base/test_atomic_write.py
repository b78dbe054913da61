"""Replacing a file in one step."""

from pathlib import Path

import pytest

from agidb._base import atomic_write


@pytest.mark.parametrize(("refusals", "content"), [(2, b"new"), (9, b"old")])
def test_a_file_that_windows_holds_is_tried_again(tmp_path, monkeypatch, refusals, content):
    file, left, replace = tmp_path / "settings.json", iter(range(refusals)), Path.replace
    file.write_bytes(b"old")

    def held(draft, target):
        if next(left, None) is not None:
            raise PermissionError
        return replace(draft, target)

    monkeypatch.setattr(atomic_write, "_RETRIES", 3)
    monkeypatch.setattr(Path, "replace", held)
    if content == b"old":
        with pytest.raises(PermissionError):
            atomic_write.replace_file(file, b"new", 0o600)
    else:
        atomic_write.replace_file(file, b"new", 0o600)
    assert [one.read_bytes() for one in tmp_path.iterdir()] == [content]
