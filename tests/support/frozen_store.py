"""A store with every type of record, its exports, its vault and its answers.

Run it once for each new format. To freeze what a release makes, run it with that release's code and
pass a name, such as `release-0.1.0`.
"""

import json
import shutil
import sys
import tempfile
from pathlib import Path

import pytest
from archive_stories import CUES, LATER, tell_everything
from clocks import Clock
from media_samples import noisy, picture, toys

import agidb
from agidb.cli.output import fields_of

FROZEN = Path(__file__).parents[1] / "frozen"
AUDIT_KEY = "a key that guards nothing but this sample"
SETTINGS = {"encoder": "lexical", "timezone": "Europe/Lisbon", "user": "Maya"}
FAMILY = ["The spare key is with Rui", "Odile Brandt plays the oboe", "Wystan Kerr breeds newts"]
RELEASE_1 = FROZEN / "release-0.1.0.zip"


class Failing:
    name = "failing"

    def extract(self, utterance):
        raise RuntimeError("no model")


def opened(folder, clock, **options):
    return agidb.open(folder, clock=clock, media=toys(), audit_key=AUDIT_KEY, **options)


def plain(value):
    def simple(one):
        return fields_of(one) if hasattr(one, "__dataclass_fields__") else str(one)

    return json.loads(json.dumps(value, default=simple))


def answers(db, times):
    """Nothing here depends on the weights of recall, which may be fitted again."""
    sessions = db.sessions.all()
    found = {
        "episodes": list(db.between()),
        "facts": [db.facts.find(as_of=LATER, known_at=at, include_negated=True) for at in times],
        "goals": [db.goals(known_at=at) for at in times],
        "beliefs": [db.what_do_i_believe(known_at=at, withdrawn=True) for at in times],
        "pins": [db.pins.all(known_at=at) for at in times],
        "procedures": db.procedures.all(retired=True),
        "sessions": [sessions, *(db.sessions.timeline(one.id) for one in sessions)],
        "concepts": [
            db.concepts.all(),
            [one.name for one in db.facts.predicates() if one.name == "drives"],
        ],
        "atoms": db.semantic.atoms(),
        "frames": [db.sensory.frames(), db.sensory.calibration()],
        "events": db.what_did_i_learn(),
        "audit": db.audit.entries(),
        "retention": db.retention.get(),
        "best": [db.recall(cue).matches[0].text for cue in CUES if cue != "deploy the service"],
        "seen": db.recall(image=noisy(picture(1), 10)).matches[0].text,
    }
    return plain(found)


def fill(folder, clock):
    with opened(folder, clock, **SETTINGS) as db:
        times = [at.isoformat() for at in tell_everything(db, clock)]
        (
            db.sense("boiler at 61 degrees"),
            db.sense("boiler at 61 degrees"),
            db.sense(image=picture(2)),
        )
        fit = (
            0.6,
            4,
            "toy eye+toy ear",
            1.49,
            2.0,
            0.6,
            0.5,
            400,
            "film",
            "00",
            "scan",
            "11",
            True,
        )
        db.sensory.set_calibration(agidb.Calibration(*fit))
        db.retention.set(days=3650)
        trace = db.recall("wifi pasword", trace=True).attention_trace
        db.observe_many(f"note {number}" for number in range(300))  # enough to fill a posting block
    with opened(folder, clock, namespace="gone") as gone:
        tell_everything(gone, clock)
        gone.recall("wifi pasword", trace=True)
        kept = plain(list(gone.between()))
        everything = [
            one.id
            for one in (*gone.between(), *gone.goals(), *gone.pins.all(), *gone.procedures.all())
        ]
        unlearned = gone.unlearn(ids=everything).audit_id
    with opened(folder, clock, namespace="team", extractor=Failing()) as team:
        team.observe("The team meets on Mondays")
        team.sense("Ines Varga joins the team")
        team.concepts.add_alias("Ines Varga", "Vee")
        team.facts.register_predicate("shadows", wordings=["learns from Ines Varga"])
        team.revise_goal(team.set_goal("Hire"), state="completed", reason="Ines Varga accepted")
        named = team.unlearn(concept="Ines Varga").audit_id
    return {
        "times": times,
        "trace": plain(trace),
        "unlearned": unlearned,
        "named": named,
        "restored": kept,
    }


def share(folder, clock):
    """Sync the store with a phone, which forgets two records before the store has seen them."""
    with opened(folder / "phone", clock, namespace="family", **SETTINGS) as phone:
        _, unlearned, erased = phone.observe_many(FAMILY)
        phone.export(folder / "before-forgetting.jsonl")
        phone.sync(folder / "vault")
        clock.advance(hours=1)
        audit_id = phone.unlearn(ids=[unlearned]).audit_id
        phone.unlearn(ids=[erased], erase=True)
        phone.sync(folder / "vault")
    for namespace in ("default", "family"):
        with opened(folder / "store", clock, namespace=namespace) as db:
            db.sync(folder / "vault")
    return {"unlearned_on_phone": audit_id}


def unpack(file, folder, clock):
    """Unpack a frozen store, set the clock to its time, and return its notes."""
    shutil.unpack_archive(file, folder)
    notes = json.loads((folder / "notes.json").read_text("utf-8"))
    clock.set(notes["now"])
    return notes


def like(found, expected):
    """`found`, without the fields that have been added since."""
    if isinstance(expected, dict) and isinstance(found, dict):
        return {key: like(found[key], expected[key]) for key in expected if key in found}
    if isinstance(expected, list) and isinstance(found, list) and len(found) == len(expected):
        return list(map(like, found, expected))
    return pytest.approx(found) if isinstance(found, float) else found


def freeze(name=None):
    clock = Clock()
    with tempfile.TemporaryDirectory() as scratch:
        notes = fill(Path(scratch, "store"), clock) | share(Path(scratch), clock)
        with opened(Path(scratch, "store"), clock) as db:
            db.export(Path(scratch, "export.jsonl"))
            db.export(Path(scratch, "export.parquet"))
        with opened(Path(scratch, "store"), clock, readonly=True) as db:
            notes |= {"now": clock.now.isoformat(), "answers": answers(db, notes["times"])}
            target = FROZEN / f"{name or f'store-{db.stats().format}'}.zip"
        Path(scratch, "notes.json").write_text(json.dumps(notes), "utf-8")
        if target.exists():
            raise SystemExit(f"{target.name} is frozen already")
        shutil.make_archive(target.with_suffix(""), "zip", scratch)


if __name__ == "__main__":
    freeze(*sys.argv[1:])
