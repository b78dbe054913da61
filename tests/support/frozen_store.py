"""A store with every type of record, and its answers. Run it once for each new format."""

import json
import shutil
import tempfile
from pathlib import Path

from archive_stories import CUES, LATER, tell_everything
from clocks import Clock
from media_samples import noisy, picture, toys

import agidb
from agidb.cli.output import fields_of

FROZEN = Path(__file__).parents[1] / "frozen"
AUDIT_KEY = "a key that guards nothing but this sample"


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
    with opened(folder, clock, encoder="lexical", timezone="Europe/Lisbon", user="Maya") as db:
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


def freeze():
    clock = Clock()
    with tempfile.TemporaryDirectory() as scratch:
        notes = fill(Path(scratch, "store"), clock)
        with opened(Path(scratch, "store"), clock) as db:
            db.export(Path(scratch, "export.jsonl"))
        with opened(Path(scratch, "store"), clock, readonly=True) as db:
            notes |= {"now": clock.now.isoformat(), "answers": answers(db, notes["times"])}
            target = FROZEN / f"store-{db.stats().format}"
        Path(scratch, "notes.json").write_text(json.dumps(notes), "utf-8")
        if target.with_suffix(".zip").exists():
            raise SystemExit(f"{target.name}.zip is frozen already")
        shutil.make_archive(target, "zip", scratch)


if __name__ == "__main__":
    freeze()
