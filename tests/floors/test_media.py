"""Episodes with media, through encoders that need no model."""

import hashlib
import json
import tomllib
from dataclasses import replace
from datetime import date

import numpy as np
import pytest
from click.testing import CliRunner
from media_samples import Eye, encoded, noisy, picture, saved, scenes, tone, toys, wav
from store_probes import files_holding

import agidb
from agidb import Role, Tier
from agidb.cli import main

WORDS = {1: "I live in Tallinn.", 2: "The ferry leaves at nine."}
CALIBRATION = agidb.Calibration(
    0.9, 3, "toy eye+toy ear", 1.49, 2.0, 0.6, 0.5, 400, "a", "0", "b", "1", True
)


@pytest.fixture
def db(open_db, clock):
    return open_db(media=toys(WORDS), clock=clock)


@pytest.fixture
def album(db):
    return [db.observe_multimodal(image=picture(seed), source=f"s{seed % 2}") for seed in range(8)]


def ids_of(recall):
    return [match.episode_id for match in recall.matches]


class TestObserving:
    def test_a_file_is_kept_by_reference_and_hash(self, db, tmp_path, monkeypatch):
        file = saved(tmp_path / "façade 1.png", picture(1))
        monkeypatch.chdir(tmp_path)
        episode = db.get(db.observe_multimodal(text="The front", image=file.name, speaker="Ana"))
        digest = hashlib.sha256(file.read_bytes()).hexdigest()
        assert (episode.text, episode.speaker) == ("The front", "Ana")
        assert episode.media == (agidb.Media("image", str(file), digest, file.stat().st_size),)
        file.unlink()
        assert ids_of(db.recall(image=noisy(picture(1), 10))) == [episode.id]
        assert db.doctor().ok

    def test_without_a_caption_it_is_found_by_its_name(self, db, album, tmp_path):
        id = db.observe_multimodal(image=saved(tmp_path / "boiler_label.png", picture(20)))
        found = db.recall("boiler label")
        assert (found.matches[0].episode_id, found.matches[0].media[0].kind) == (id, "image")
        assert "with image" in found.to_prompt()

    def test_one_caption_on_several_files_is_no_repeat(self, db, open_db, tmp_path):
        ids = {db.observe_multimodal(text="receipt", image=picture(seed)) for seed in range(3)}
        db.reindex(signatures=True)
        copy = open_db("copy")
        copy.import_from(db.export(tmp_path / "all.jsonl").path)
        assert set(ids_of(db.recall("receipt"))) == set(ids_of(copy.recall("receipt"))) == ids

    def test_speech_is_found_by_its_words(self, db):
        id = db.observe_multimodal(text="Voicemail", audio=wav(tone(2)))
        db.observe("The bus leaves at ten")
        assert db.get(id).text == "Voicemail\n\nThe ferry leaves at nine."
        assert ids_of(db.recall("when is the ferry?"))[0] == id

    def test_a_recording_states_facts_only_of_a_known_speaker(self, db):
        db.observe_multimodal(text="Bo lives in Oslo", audio=wav(tone(1)))
        db.observe_multimodal(audio=wav(tone(1)), speaker="Ana")
        db.reindex(all_facts=True)
        found = {(fact.subject, fact.object) for fact in db.facts.find(predicate="lives_in")}
        assert found == {("Bo", "Oslo"), ("Ana", "Tallinn")}

    def test_a_key_is_checked_before_any_encoding(self, open_db):
        db = open_db(media=(encoders := toys()))
        first = db.observe_multimodal(image=picture(1), text="door", key="k")
        assert db.observe_multimodal(image=picture(1), text="door", key="k") == first
        with pytest.raises(agidb.ConflictError):
            db.observe_multimodal(image=picture(2), text="door", key="k")
        assert len(encoders.video.seen) == 1

    def test_a_new_caption_keeps_the_media(self, db):
        old = db.observe_multimodal(text="A heron", image=picture(1))
        new = db.supersede(old, "An egret")
        assert db.get(new).media == db.get(old).media
        found = db.recall(image=noisy(picture(1), 5)).matches
        assert [(one.text, one.superseded) for one in found] == [
            ("An egret", False),
            ("A heron", True),
        ]
        assert db.media.unbind(db.media.signature(new), "text")[0].value == new

    def test_text_alone_is_a_plain_episode(self, db):
        assert db.get(db.observe_multimodal(text="Just words")).media == ()
        with pytest.raises(agidb.InputError, match="nothing to observe"):
            db.observe_multimodal()


class TestRecalling:
    def test_a_copy_finds_its_original_and_the_same_file_is_exact(self, db, album):
        copy, same = db.recall(image=noisy(picture(5), 30)), db.recall(image=picture(5))
        assert ids_of(copy)[0] == ids_of(same)[0] == album[5]
        assert (copy.tier_used, same.tier_used) == (Tier.SIMILARITY, Tier.EXACT)
        assert all(match.low_confidence for match in copy.matches[1:])

    def test_a_stranger_is_doubted(self, db, album):
        found = db.recall(image=picture(99), k=3)
        assert (len(found.matches), found.low_confidence) == (3, True)

    def test_it_is_not_empty_where_nothing_has_media(self, db):
        assert not db.recall(image=picture(1)).matches
        db.observe("[image]")
        found = db.recall(image=picture(1))
        assert (len(found.matches), found.low_confidence) == (1, True)

    def test_a_scope_is_never_widened(self, db, album, open_db, clock):
        assert set(ids_of(db.recall(image=picture(5), source="s0"))) == set(album[::2])
        assert not db.recall(image=picture(5), known_at="2020-01-01").matches
        other = open_db(namespace="other", media=toys())
        own = other.observe("Nothing to see")
        assert ids_of(other.recall(image=picture(5))) == [own]

    def test_words_and_a_picture_decide_together(self, db):
        for place in ("kitchen", "garage", "attic"):
            db.observe_multimodal(text=f"The fuse box in the {place}", image=noisy(picture(1), 3))
        db.observe_multimodal(text="The garage door", image=picture(2))
        found = db.recall("garage", image=picture(1), trace=True)
        assert found.matches[0].text == "The fuse box in the garage"
        assert set(found.attention_trace.candidates[0].signals) == {"video", "words"}

    def test_a_spoken_cue_finds_a_text(self, db):
        id, _ = db.observe_many(["The ferry is the 9:00 one", "Buy milk"])
        assert ids_of(db.recall(audio=wav(tone(2))))[0] == id

    def test_a_still_or_an_excerpt_finds_its_clip(self, db):
        def clip(first):
            sound = np.concatenate([tone(pitch, 6) for pitch in range(first, first + 4)])
            return encoded(scenes(*range(first, first + 8)), sound)

        ids = [db.observe_multimodal(video=clip(first)) for first in (10, 20, 30)]
        assert db.get(ids[0]).media[0].duration_s == pytest.approx(24, abs=0.3)
        for cue in (
            {"image": picture(26)},
            {"audio": wav(tone(22, 4))},
            {"video": encoded(scenes(23, 24), format="matroska")},
        ):
            found = db.recall(**cue)
            assert (ids_of(found)[0], found.low_confidence) == (ids[1], False)

    def test_a_path_is_no_text(self, db, tmp_path):
        with pytest.raises(agidb.InputError, match="image="):
            db.recall(tmp_path / "cat.png")


class TestBinding:
    @pytest.fixture
    def told(self, db, album, clock):
        clock.advance(hours=1)
        db.set_goal("Learn Estonian")
        goal = db.set_goal("Repair the harbour crane")
        db.assert_belief("Tea is better than coffee")
        belief = db.assert_belief("The harbour crane is rusty")
        clock.advance(days=3)
        id = db.observe_multimodal(
            text="rusty harbour crane", image=picture(30), audio=wav(tone(7))
        )
        db.observe_multimodal(text="gulls", audio=wav(tone(9)))
        return id, goal, belief

    def test_each_role_can_be_read_back(self, db, told):
        id, goal, belief = told
        signature = db.media.signature(id)
        read = [db.media.unbind(signature, role)[0].value for role in Role]
        assert read == [id, id, id, goal, belief, date(2025, 6, 4)]

    def test_an_empty_role_gives_nothing(self, db, album, told):
        signature = db.media.signature(album[0])
        assert [db.media.unbind(signature, role) for role in ("audio", "goal", "belief")] == [
            []
        ] * 3

    def test_an_unlearned_goal_leaves_the_signature(self, db, told):
        id, goal, _ = told
        before = db.media.fillers(id)["goal"]
        db.unlearn(ids=[goal])
        unbound = agidb.media.unbind(db.media.signature(id), "goal")
        assert agidb.hdc.hamming(unbound, before) > 3700


class TestSensing:
    def test_only_a_change_of_scene_is_remembered(self, db):
        frames = [noisy(picture(seed), 5 + at) for seed in (1, 2) for at in range(6)]
        sensed = [db.sense(image=frame) for frame in frames]
        assert [at for at, frame in enumerate(sensed) if frame.promoted] == [0, 6]
        assert db.get(sensed[6].episode_id).media[0].kind == "image"

    def test_each_source_has_its_own_past_which_outlives_the_engine(self, db, open_db):
        assert db.sense(image=picture(1), source="door").promoted
        db.close()
        again = open_db(media=toys())
        assert not again.sense(image=noisy(picture(1), 5), source="door").promoted
        assert again.sense(image=picture(1), source="yard").promoted

    def test_new_words_count_beside_a_familiar_picture(self, db):
        texts = ("all quiet", "all quiet", "smoke in the garage")
        assert [db.sense(text, image=picture(1)).promoted for text in texts] == [True, False, True]

    def test_silence_is_no_surprise(self, db):
        assert db.sense(audio=wav(np.zeros(8000))).surprise == 0

    def test_a_calibration_sets_the_threshold(self, db, clock):
        half_changed = np.concatenate([picture(1)[:32], picture(2)[32:]])
        db.sensory.set_calibration(CALIBRATION)
        assert db.sensory.calibration() == replace(CALIBRATION, recorded_at=clock.now)
        promoted = [db.sense(image=one, source="a").promoted for one in (picture(1), half_changed)]
        db.sensory.set_calibration(None)
        promoted += [db.sense(image=one, source="b").promoted for one in (picture(1), half_changed)]
        assert promoted == [True, False, True, True]

    def test_another_encoders_calibration_is_not_used(self, db):
        db.sensory.set_calibration(replace(CALIBRATION, encoders="vjepa2"))
        with pytest.raises(agidb.EncoderError, match="calibrated for vjepa2"):
            db.sense(image=picture(1))
        with pytest.raises(agidb.InputError, match="threshold"):
            db.sensory.set_calibration(replace(CALIBRATION, threshold=2))


class TestForgetting:
    def test_unlearning_hides_media_and_restoring_brings_them_back(self, db, album):
        before = db.recall(image=picture(3)).matches
        report = db.unlearn(source="s1")
        assert set(ids_of(db.recall(image=picture(3)))) == set(album[::2])
        db.reindex(signatures=True)
        db.restore(report.audit_id)
        assert db.recall(image=picture(3)).matches == before

    def test_erasing_a_name_in_a_path_leaves_no_byte(self, db, album, tmp_path):
        (tmp_path / "Quillon").mkdir()
        file = saved(tmp_path / "Quillon/1.png", picture(40))
        id = db.sense("A portrait", image=file).episode_id
        assert not db.sense(image=picture(40)).promoted
        filler = db.media.fillers(id)["video"]
        needles = [b"Quillon", db.get(id).media[0].sha256.encode(), filler.tobytes()[:64]]
        needles.append(agidb.media.bind({"video": filler}).tobytes()[:64])
        db.observe("so that the frames are written")
        assert all(files_holding(db.path, [needle]) for needle in needles)
        assert db.unlearn(concept="Quillon", erase=True).episodes == (id,)
        assert not files_holding(db.path, needles)
        assert file.exists()

    def test_the_home_folder_is_not_kept(self, db, tmp_path, monkeypatch):
        def live_in(folder):
            for name in ("HOME", "USERPROFILE"):
                monkeypatch.setenv(name, str(tmp_path / folder))
            (tmp_path / folder).mkdir()
            return saved(tmp_path / folder / "door.png", picture(1))

        id = db.observe_multimodal(image=live_in("quillon"))
        assert not db.unlearn(concept="Quillon", dry_run=True).episodes
        assert str(live_in("elsewhere")) == db.get(id).media[0].path


class TestCopies:
    @pytest.mark.parametrize("way", ["all.jsonl", "all.parquet", "backup", "sync"])
    def test_media_travel_without_their_files(self, db, album, open_db, tmp_path, way):
        if way == "backup":
            db.backup(tmp_path / "copy")
        copy = open_db("copy", media=toys())
        if way == "sync":
            db.sync(tmp_path / "vault"), copy.sync(tmp_path / "vault")
        elif way != "backup":
            copy.import_from(db.export(tmp_path / way).path)
        cue = noisy(picture(4), 10)
        assert copy.recall(image=cue).matches == db.recall(image=cue).matches
        assert copy.doctor().ok

    def test_an_erasure_reaches_the_vault(self, db, album, tmp_path):
        db.sync(tmp_path / "vault")
        db.unlearn(ids=album, erase=True)
        db.sync(tmp_path / "vault")
        assert not files_holding(tmp_path / "vault", [b"signatures", b"sha256"])


class TestEncoders:
    def test_the_manifest_names_them_and_others_are_refused(self, db, album, open_db):
        manifest = tomllib.loads((db.path / "manifest.toml").read_text())
        assert (manifest["video_encoder"], "audio_encoder" in manifest) == ("toy eye", False)
        for other in (open_db(media=toys(eye="glass eye")), open_db()):
            for call in (other.observe_multimodal, other.recall, other.sense):
                with pytest.raises(agidb.EncoderError, match=r"'toy .*reindex --media"):
                    call(image=picture(1))

    def test_reindexing_signs_the_files_that_are_still_there(self, db, open_db, tmp_path):
        files = [saved(tmp_path / f"{seed}.png", picture(seed)) for seed in range(3)]
        kept, changed, gone = (db.observe_multimodal(image=file) for file in files)
        saved(files[1], picture(9)), files[2].unlink()
        report = db.reindex(media=toys(eye="glass eye"))
        assert (report.media, set(report.failed)) == (1, {changed, gone})
        moved = open_db(media=toys(eye="glass eye"))
        with pytest.warns(agidb.MediaWarning, match="2 episode"):
            assert ids_of(moved.recall(image=picture(0))) == [kept]
        assert [finding.name for finding in moved.doctor().findings if not finding.ok] == ["media"]

    @pytest.mark.parametrize(
        ("encode", "says"),
        [
            (lambda _: 1 / 0, "failed: ZeroDivisionError"),
            (lambda _: agidb.Latents(np.ones((1, 5))), "shape"),
            (lambda _: agidb.Latents(np.full((1, Eye.dimensions), np.nan)), "NaN"),
        ],
    )
    def test_a_misbehaving_one_stores_nothing(self, open_db, encode, says):
        encoders = toys()
        encoders.video.encode = encode
        db = open_db(media=encoders)
        with pytest.raises(agidb.EncoderError, match=says):
            db.observe_multimodal(image=picture(1))
        assert not list(db.between())

    @pytest.mark.parametrize("choice", ["heavy", Eye(), toys(eye="vjepa2")])
    def test_a_bad_choice_creates_no_store(self, open_db, tmp_path, choice):
        with pytest.raises(agidb.EncoderError):
            open_db(media=choice)
        assert not any(tmp_path.iterdir())


def test_the_command_takes_files(tmp_path, monkeypatch):
    monkeypatch.setattr(
        "agidb._floors.episodic.media_encoders.MediaEncoderCache.encoders", lambda *_: toys()
    )

    def run(*words):
        store = ["--db", str(tmp_path / "db"), "--encoder", "lexical"]
        return CliRunner().invoke(main, [*store, *map(str, words)])

    refused = run("observe", "--image", saved(tmp_path / "bad.png", b"not a picture"))
    assert (refused.exit_code, (tmp_path / "db").exists()) == (1, False)
    door = saved(tmp_path / "door.png", picture(1))
    id = run("observe", "The door", "--image", door).stdout.strip()
    assert json.loads(
        run("sense", "--audio", saved(tmp_path / "a.wav", wav(tone(1))), "--json").stdout
    )["promoted"]
    lines = run("recall", "--image", saved(tmp_path / "copy.jpg", picture(1))).stdout.splitlines()
    assert (lines[0].split()[-1], lines[2].strip()) == (id, f"image: {door}")
