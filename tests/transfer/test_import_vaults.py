"""Notes from Obsidian and Logseq: titles, properties and markup."""

import import_samples as samples
import pytest
from import_samples import counts, current, save

FRONT = "---\n{}\n---\nBees dislike rain."


@pytest.fixture
def db(tmp_path):
    with samples.store_in(tmp_path) as db:
        yield db


def test_notes_are_found_by_title_alias_and_link(db, tmp_path):
    notes = {
        "Greenhouse.md": "Water twice a week.",
        "Car.md": "---\naliases: [Volvo, the wagon]\n---\nChange the oil.",
        "Otto Berg.md": "---\nemployer: Kiln\n---\n",
        "Trip.md": "---\nplace: [[Kyoto]]\n---\nAsk [[Ilse Maier|her]].",
        "Templates/Day.md": "---\ndate: {{date}}\n---\nMood",
    }
    for name, text in notes.items():
        save(tmp_path / "vault" / name, text)
    assert counts(db.import_from(tmp_path / "vault")) == (5, 0, 0, 1)
    cues = {"greenhouse": "Water", "Volvo": "oil", "Otto": "Kiln", "Kyoto": "Trip", "Maier": "Ask"}
    for cue, word in cues.items():
        assert word in db.recall(cue).matches[0].text
    assert counts(db.import_from(tmp_path / "vault")) == (0, 0, 5, 1)


@pytest.mark.parametrize(
    ("front", "author"),
    [
        ('author:\n  - "[[Otto Berg]]"', "Otto Berg"),
        ("author: [[People/Otto Berg]]", "Otto Berg"),
        ("author: [Otto, 'Ilse']  # both", "Otto, Ilse"),
        ("author: []", None),
        ("author:\n  name: Otto", "Otto"),
        ("topic: Bees: a guide\nauthor: >\n  Otto", "Otto"),
        ("tags: a\n---\n\n---\nauthor: Otto", "Otto"),
    ],
)
def test_front_matter_is_yaml(db, tmp_path, front, author):
    db.import_from(save(tmp_path / "a.md", FRONT.format(front)))
    assert [(one.speaker, one.text) for one in db.between()] == [(author, "Bees dislike rain.")]


@pytest.mark.parametrize(
    ("written", "shown"),
    [
        (
            "- Call [[Otto]]\n  id:: 65f2\n  collapsed:: true\n\t- Soon\n-\n",
            ["- Call Otto\n\t- Soon"],
        ),
        (
            "alias:: Bees\n\n- Feed\n  cost:: 4\n  :LOGBOOK:\n  CLOCK: x\n  :END:",
            ["Bees\n- Feed\n  cost: 4"],
        ),
        ("-\n\n- {{query (todo)}}\n- id:: 1", []),
        ("> [!tip] Be ==calm== ^a1b2c3\n\n![[hive.png]]", ["Be calm"]),
        ("Keep %%not this\n\nnor this\n\nnor%% that", ["Keep", "that"]),
        ("```dataview\nLIST\n```\n\nRun `[[a]]` if a == b == c", ["Run `[[a]]` if a == b == c"]),
        ("# [[Bees]]\n- See [[Hive#Roof]]", ["Bees\n- See Hive > Roof"]),
    ],
)
def test_markup_is_left_out(db, tmp_path, written, shown):
    report = db.import_from(save(tmp_path / "a.md", written))
    assert current(db) == shown
    assert shown or report.skipped


def test_a_new_alias_or_author_supersedes(db, tmp_path):
    db.import_from(save(tmp_path / "a.md", FRONT.format("author: Otto")))
    report = db.import_from(save(tmp_path / "a.md", FRONT.format("aliases: Weather")))
    assert counts(report) == (0, 1, 0, 0)
    assert [(one.speaker, one.text) for one in db.between() if not one.superseded_by] == [
        ("user", "Weather\nBees dislike rain.")
    ]
