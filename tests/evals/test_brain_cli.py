"""`agidb eval bams` and `agidb eval calibrate`, on synthetic data with a planted answer."""

import hashlib
import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner
from scipy.spatial.distance import pdist, squareform

import agidb
from agidb.cli import main

NETWORKS = ("Default", "Vis", "Aud", "Language", "DorsAttn", "Cont")
LABELS = [f"7Networks_LH_{network}_{parcel}" for network in NETWORKS for parcel in range(20)]
BAMS = "bams latents.npy --brain brain.npy --labels labels.txt"
CALIBRATE = "calibrate signatures.npy --brain brain.npy --labels labels.txt --interval 1.49"


@pytest.fixture(autouse=True)
def in_a_folder_with_labels(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("labels.txt").write_text("\n".join(LABELS))


def evaluate(command):
    return CliRunner().invoke(main, ["eval", *command.split()], catch_exceptions=False)


def report(command):
    result = evaluate(f"{command} --json")
    assert result.exit_code == 0, result.stderr
    return json.loads(result.stdout)


def refusal(command):
    result = evaluate(command)
    assert result.exit_code != 0
    (line,) = result.stderr.splitlines()
    return line


def scores(command, model="signatures"):
    return {name: one["scores"][model]["r"] for name, one in report(command)["regions"].items()}


def plant_geometry(samples=40, lag=0, seed=0):
    """The visual network carries the latents, `lag` rows late; the others are noise."""
    random = np.random.default_rng(0)
    causes = random.normal(size=(samples, 4))
    latents = causes @ random.normal(size=(4, 64))
    brain = np.random.default_rng(seed + 1).normal(size=(samples + lag, len(LABELS)))
    brain[lag:, 20:40] += 3 * causes @ random.normal(size=(4, 20))
    np.save("latents.npy", latents)
    np.save("brain.npy", brain)
    return latents, brain


def plant_surprises(samples=400, lag=3, until=400):
    """Samples stray from a scene by 2%, 15% or 40% of their bits. The last kind, a surprise of
    0.8, startles the default network `lag` rows later; the middle kind, only the visual one."""
    random = np.random.default_rng(0)
    strays = random.choice([0.02, 0.15, 0.4], samples, p=[0.84, 0.08, 0.08])
    flips = random.random((samples, 8192)) < strays[:, np.newaxis]
    np.save("signatures.npy", agidb.hdc.symbol("scene") ^ np.packbits(flips, axis=1))
    startled = strays == 0.4
    startled[until:] = random.permutation(startled[until:])
    brain = random.normal(size=(samples + lag, len(LABELS)))
    brain[lag:][startled, :20] *= 12
    brain[lag:][startled, 60:] *= 12
    brain[lag:][strays == 0.15, 20:60] *= 100
    np.save("brain.npy", brain + 500)
    return brain


def test_bams_finds_the_network_that_carries_the_stimuli():
    plant_geometry()
    result = report(BAMS)
    found = {name: region["scores"]["signatures"] for name, region in result["regions"].items()}
    mean = result["mean"]["scores"]["signatures"]
    assert mean["r"] == pytest.approx(sum(score["r"] for score in found.values()) / 6)
    assert mean["null"]["p"] < 0.01
    visual = found.pop("visual")
    assert visual["r"] > 0.8 > 0.1 > visual["null"]["percentile_95"]
    assert visual["null"]["p"] == 1 / 1001
    assert [abs(score["r"]) < 0.1 for score in found.values()] == [True] * 5
    assert result["regions"]["visual"]["scores"]["raw latents"]["r"] > 0.8
    assert list(result["unavailable"]) == ["text embedding"]
    assert result == report(BAMS) != report(f"{BAMS} --seed 1") | {"null": result["null"]}


def test_a_missing_network_is_not_scored_as_zero():
    plant_geometry()
    Path("labels.txt").write_text("\n".join(LABELS[:40] + ["SomMot"] * 40 + LABELS[80:]))
    result = report(BAMS)
    assert list(result["missing"]) == ["auditory", "language"]
    assert result["mean"]["scores"]["signatures"]["r"] == pytest.approx(
        sum(scores(BAMS).values()) / 4
    )
    text = evaluate(BAMS).stdout
    for part in ("mean of only 4 of 6", "Yeo's seven", "40 of 120 columns", "Common direction"):
        assert part in text
    assert "no six-network score" in evaluate("bams latents.npy --brain brain.npy").stdout


def test_the_form_of_the_responses_does_not_change_the_score():
    _, brain = plant_geometry()
    expected = pytest.approx(scores(BAMS))
    np.savetxt("headed.tsv", brain, delimiter="\t", header="\t".join(LABELS), comments="")
    assert scores("bams latents.npy --brain headed.tsv") == expected
    whole = pytest.approx(scores("bams latents.npy --brain brain.npy"))

    dead = np.column_stack([np.full(40, 7.0), np.r_[np.nan, brain[1:, 0]]])
    np.save("brain.npy", np.hstack([brain, dead]).T)
    Path("labels.txt").write_text("\n".join([*LABELS, "Vis", "Vis"]))
    assert scores(BAMS) == expected
    assert scores("bams latents.npy --brain brain.npy") == whole
    transposed, left_out = report(BAMS)["notes"]
    assert "transposed" in transposed
    assert "2 of 122 columns" in left_out


def test_several_subjects_give_a_noise_ceiling():
    subjects = [plant_geometry(seed=seed)[1] for seed in range(3)]
    assert report(BAMS)["regions"]["visual"]["noise_ceiling"] is None
    np.save("others.npy", subjects[:2])
    regions = report(f"{BAMS} --brain others.npy")["regions"]
    assert regions["visual"]["subjects"] == 3
    assert regions["visual"]["noise_ceiling"]["lower"] > 0.9
    assert abs(regions["auditory"]["noise_ceiling"]["lower"]) < 0.1


def test_a_scan_is_read_late_and_a_prediction_is_not():
    plant_geometry(lag=3)
    series = f"{BAMS} --interval 1.49"
    assert scores(f"{series} --measured")["visual"] > 0.8
    assert scores(f"{series} --predicted --lag 4.5")["visual"] > 0.8
    assert "43 rows, but the stimulus has 40" in refusal(f"{series} --predicted")
    assert abs(scores(f"{series} --predicted --trim")["visual"]) < 0.1
    assert "39 circular shifts" in report(f"{series} --measured")["null"]


def test_a_scans_baselines_are_taken_out():
    _, brain = plant_geometry()
    series = f"{BAMS} --interval 1 --predicted"
    expected = scores(series)
    np.save("brain.npy", brain * np.arange(1, 121) + 100 * np.arange(120) ** 2)
    assert scores(series) == pytest.approx(expected)
    assert scores(f"{series} --no-standardise")["visual"] < expected["visual"] - 0.2


def test_dropped_and_censored_rows_keep_the_rest_in_step():
    _, brain = plant_geometry()
    series = f"{BAMS} --interval 2 --predicted"
    kept = np.r_[0:5, 12:40]
    np.savez("tribe.npz", preds=brain[kept], starts=2.0 * kept)
    dropped = series.replace("brain.npy", "tribe.npz")
    assert "--times" in refusal(dropped)
    brain[5:12] = np.nan
    np.save("brain.npy", brain)
    assert scores(f"{dropped} --times tribe.npz") == pytest.approx(scores(series))
    assert scores(series)["visual"] > 0.8
    assert report(series)["setup"]["samples"] == 33


def test_captions_give_the_text_baseline(monkeypatch):
    lexical = agidb.models.encoder("lexical")
    monkeypatch.setattr(agidb.models, "encoder", lambda name, **_: lexical)
    _, brain = plant_geometry()
    topics = np.arange(40) % 3
    brain[:, 60:80] += 5 * np.random.default_rng(5).normal(size=(3, 20))[topics]
    np.save("brain.npy", brain)
    Path("said.txt").write_text("".join(["red fox\n", "\n", "blue whale\n"][n] for n in topics))
    text = scores(f"{BAMS} --captions said.txt", "text embedding")
    assert text["language"] > 0.8 > 0.1 > text["visual"]


def test_ready_matrices_serve_on_either_side():
    latents, brain = plant_geometry()
    model, visual = pdist(latents, "cosine"), pdist(brain[:, 20:40], "correlation")
    np.save("model.npy", model)
    np.savetxt("visual.csv", squareform(visual), delimiter=",")
    expected = pytest.approx(np.corrcoef(model, visual)[0, 1])
    assert (
        scores("bams latents.npy --brain-rdm Vis=visual.csv", "raw latents")["visual"] == expected
    )
    assert scores(BAMS.replace("latents.npy", "--model-rdm m=model.npy"), "m")["visual"] == expected
    both = report("bams --model-rdm m=model.npy --brain-rdm IT=visual.csv")
    assert (both["regions"]["IT"]["scores"]["m"]["r"], both["mean"]) == (expected, None)
    np.save("model.npy", pdist(latents[1:]))
    assert "--brain-rdm" in refusal("bams latents.npy --brain visual.csv")
    assert "39 conditions" in refusal("bams latents.npy --brain-rdm model.npy")


def test_a_fall_beyond_the_tolerance_fails_the_comparison():
    latents, _ = plant_geometry()
    assert report(f"{BAMS} --out old.json") == json.loads(Path("old.json").read_text())
    np.save("latents.npy", latents + 8 * np.random.default_rng(9).normal(size=latents.shape))
    report(f"{BAMS} --out new.json")
    assert evaluate("bams --compare old.json old.json --tolerance 0").exit_code == 0
    assert evaluate("bams --compare new.json old.json --tolerance 0.1").exit_code == 0
    assert evaluate("bams --compare old.json new.json --tolerance 0.9").exit_code == 0
    assert refusal("bams --compare old.json new.json --tolerance 0.2").endswith("in visual")

    thinned = json.loads(Path("old.json").read_text())
    del thinned["regions"]["language"]
    Path("new.json").write_text(json.dumps(thinned))
    assert refusal("bams --compare old.json new.json").endswith("in language")
    plant_geometry(seed=1)
    report(f"{BAMS} --out new.json")
    assert "differ in brain_sha256" in refusal("bams --compare old.json new.json")
    Path("new.json").write_text("{}")
    assert "expected a report" in refusal("bams --compare old.json new.json")


def test_calibration_finds_the_planted_threshold_and_stores_it(open_db):
    plant_surprises()
    db = open_db()
    result = report(f"{CALIBRATE} --measured --plot fit.png --save --db memory.agidb")
    assert [one["neural_threshold"] for one in result["fit"]["candidates"]] == [1.5, 2, 2.5]
    assert result["fit"]["gap_samples"] >= 10
    stored = db.sensory.calibration()
    assert 0.35 < stored.threshold == result["calibration"]["threshold"] < 0.78
    assert min(stored.correlation, stored.held_out_correlation) > 0.9
    assert (stored.measured, stored.interval_s, stored.encoders) == (True, 1.49, None)
    assert stored.brain_sha256 == hashlib.sha256(Path("brain.npy").read_bytes()).hexdigest()
    assert Path("fit.png").read_bytes().startswith(b"\x89PNG")
    assert "is validated" in evaluate(f"{CALIBRATE} --measured").stdout


def test_a_fit_that_held_out_time_does_not_bear_out_is_not_stored(open_db):
    plant_surprises(until=275)
    db = open_db()
    fit = report(f"{CALIBRATE} --measured")["fit"]
    assert fit["chosen"]["correlation"] > 0.9 > 0.3 > fit["chosen"]["held_out_correlation"]
    assert "was not saved" in refusal(f"{CALIBRATE} --measured --save --db memory.agidb")
    assert db.sensory.calibration() is None


def test_held_out_time_has_no_say_in_the_fit():
    brain = plant_surprises()
    brain[::2, 100:] *= 3  # so that the fit is imperfect, and sensitive
    np.save("brain.npy", brain)
    before = report(f"{CALIBRATE} --measured")["fit"]
    brain[-before["held_out_samples"] - 5 :, 100:] *= 1000
    np.save("brain.npy", brain)
    after = report(f"{CALIBRATE} --measured")["fit"]
    for name in ("neural_threshold", "window", "threshold", "events", "correlation"):
        assert before["chosen"][name] == after["chosen"][name]
    assert before["chosen"]["held_out_correlation"] != after["chosen"]["held_out_correlation"]


def test_a_brain_that_is_never_surprised_gives_no_threshold():
    np.save("brain.npy", np.random.default_rng(1).normal(size=plant_surprises().shape))
    assert "Neural surprise peaks at 1." in refusal(f"{CALIBRATE} --measured")
    fit = report(f"{CALIBRATE} --measured --neural-threshold 1.1 --neural-threshold 2")["fit"]
    assert ([one["neural_threshold"] for one in fit["unfitted"]], fit["validated"]) == ([2], False)


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("bams latents.npy", "either --brain or --brain-rdm"),
        ("bams --brain brain.npy", "STIMULUS, or --model-rdm"),
        ("bams absent.npy --brain brain.npy", "no file 'absent.npy'"),
        (f"{BAMS} --interval 1", "--measured or --predicted"),
        (f"{BAMS} --interval nan --measured", "finite seconds"),
        (f"{BAMS} --lag 5", "needs --interval"),
        (f"{BAMS} --out brain.npy", "would overwrite"),
        (f"{BAMS} --compare a b", "does not go with --compare"),
        (f"{BAMS} --interval 1 --measured --lag 90", "no sample has a response"),
        ("bams same.npy --brain brain.npy", "equally dissimilar"),
        ("bams latents.npy --brain same.npy", "no network has 3 columns"),
        ("calibrate latents.npy --brain brain.npy --interval 1 --predicted", "longer stimulus"),
        ("calibrate latents.npy --brain brain.npy", "needs --brain and --interval"),
    ],
)
def test_a_mistake_gets_one_line(command, message):
    plant_geometry()
    np.save("same.npy", np.ones((40, 5)))
    assert message in refusal(command)


def test_without_scipy_only_these_commands_fail():
    program = "import sys; sys.modules['scipy'] = None; from agidb.cli import main; main()"
    command = [sys.executable, "-c", program, "eval", "bams", "--compare", "a", "b"]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    assert result.stderr.startswith("error: this needs the media extra (import of scipy ")
    assert result.stderr.endswith('; run: pip install "agidb[media]"\n')
