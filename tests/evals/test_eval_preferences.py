"""`agidb eval prefeval`."""

import json

import pytest
from click.testing import CliRunner

from agidb.cli import main


def run(tmp_path, topics, *flags):
    (file := tmp_path / "pairs.json").write_text(json.dumps(topics))
    return CliRunner().invoke(main, ["eval", "prefeval", str(file), "--encoder", "lexical", *flags])


def test_it_counts_the_preferences_that_reach_the_prompt(tmp_path):
    found = {"preference": "I dislike big hotels.", "request": "Can you recommend some hotels?"}
    missed = {"preference": "I love jazz.", "request": "Suggest an album for tonight"}
    result = json.loads(run(tmp_path, {"travel": [found], "music": [missed]}, "--json").stdout)
    assert (result["requests"], result["in_preferences"], len(result["misses"])) == (2, 0.5, 1)


@pytest.mark.parametrize("topics", [[], {"travel": []}, {"travel": [{"request": "Hotels?"}]}])
def test_another_format_is_refused(tmp_path, topics):
    result = run(tmp_path, topics)
    assert result.exit_code == 1
    assert "PrefEval" in result.stderr
