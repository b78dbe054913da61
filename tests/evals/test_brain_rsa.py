"""The arithmetic of representational similarity, against rsatoolbox and brute force."""

import numpy as np
import pytest
from rsatoolbox.data import Dataset
from rsatoolbox.inference import boot_noise_ceiling
from rsatoolbox.rdm import RDMs, calc_rdm, compare
from scipy.spatial.distance import pdist

from agidb.evals.brain import bams, calibration, rsa
from agidb.evals.brain.stimuli import Stimuli


@pytest.fixture
def random():
    return np.random.default_rng(0)


def test_scores_and_the_noise_ceiling_agree_with_rsatoolbox(random):
    latents = random.normal(size=(20, 6))
    bits = latents @ random.normal(size=(6, 8192)) > 0
    subjects = [
        latents @ random.normal(size=(6, 30)) + noise * random.normal(size=(20, 30)) + 3
        for noise in (1, 2, 3, 5)
    ]
    theirs = calc_rdm([Dataset(subject) for subject in subjects], method="correlation")
    expected = compare(RDMs(pdist(bits, "hamming")[np.newaxis]), theirs, method="corr")[0]

    ours = [("subject", rsa.correlation_dissimilarities(subject)) for subject in subjects]
    model = rsa.hamming_dissimilarities(np.packbits(bits, axis=1))
    regions, _ = bams.Benchmark({"model": model}, {"region": ours}, False).score(10, 0)

    assert np.allclose([pairs for _, pairs in ours], theirs.get_vectors())
    assert np.array_equal(model, pdist(bits, "hamming"))
    score, ceiling = regions["region"].scores["model"], regions["region"].noise_ceiling
    assert score.r == pytest.approx(expected.mean())
    assert score.standard_error == pytest.approx(expected.std(ddof=1) / 2)
    assert (ceiling.lower, ceiling.upper) == pytest.approx(boot_noise_ceiling(theirs, "corr"))


def test_cosine_dissimilarity_takes_zeros_for_no_content(random):
    vectors = random.normal(size=(6, 5))
    assert np.allclose(rsa.cosine_dissimilarities(vectors), pdist(vectors, "cosine"))
    vectors[:2] = 0
    assert rsa.square(rsa.cosine_dissimilarities(vectors))[0].tolist() == [0, 0, 1, 1, 1, 1]


@pytest.mark.parametrize("size", [9, 140])
def test_the_shifts_by_fft_are_the_correlations_of_rolled_series(random, size):
    first, second = random.normal(size=(2, size, 4))
    draws = rsa.shifted(rsa.standardised(pdist(first), ""), [rsa.standardised(pdist(second), "")])
    rolled = [pdist(np.roll(first, shift, axis=0)) for shift in range(1, size)]
    assert np.allclose(draws[0], [np.corrcoef(pairs, pdist(second))[0, 1] for pairs in rolled])


def test_only_shifts_see_through_two_slow_but_unrelated_series(random):
    def slow():
        noise = random.normal(size=(90, 12))
        return pdist(sum(noise[lag : lag + 80] for lag in range(10)), "correlation")

    def significant(model, brain, in_time):
        regions, _ = bams.Benchmark({"m": model}, {"r": [("s", brain)]}, in_time).score(99, 0)
        return regions["r"].scores["m"].null.p <= 0.05

    unrelated = [(slow(), slow()) for _ in range(20)]
    assert sum(significant(*pair, in_time=False) for pair in unrelated) >= 18
    assert sum(significant(*pair, in_time=True) for pair in unrelated) <= 3


def test_the_common_direction_is_the_mean_over_pairs(random):
    latents = random.normal(size=(15, 8)) + 2
    bits = latents @ random.normal(size=(8, 8192)) > 0
    stimuli = Stimuli("", "", np.packbits(bits, axis=1), {"video": latents})
    common = stimuli.common_direction()
    assert common.latent_cosine["video"] == pytest.approx(1 - pdist(latents, "cosine").mean())
    assert common.bit_agreement == pytest.approx(1 - pdist(bits, "hamming").mean())


def test_the_best_threshold_is_the_best_of_all(random):
    surprise = random.integers(0, 20, 200) / 20
    events = surprise + random.normal(0, 0.2, 200) > 0.8
    cuts = np.unique(surprise)[:-1]
    correlations = [np.corrcoef(surprise > cut, events)[0, 1] for cut in cuts]
    assert calibration.best_threshold(surprise, events) == pytest.approx(
        (max(correlations), cuts[np.argmax(correlations)] + 0.025)
    )
