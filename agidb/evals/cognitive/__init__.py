"""Seeded scenarios for the floors, each judged by a naive model of the right answer.

The texts are generated from model-written templates, so the figures say that the floors work as
documented among distractors, and not how they fare on people's own words.
"""

from collections.abc import Iterator
from random import Random

from agidb.evals.cognitive import beliefs, goals, retrieval, unlearning
from agidb.evals.cognitive.sandbox import Sandbox, ScenarioScore

SCENARIOS = (
    goals.consistency,
    goals.steering,
    beliefs.revision,
    retrieval.multi_floor,
    unlearning.cascade,
)


def scores(encoder: str, seed: int, runs: int | None = None) -> Iterator[ScenarioScore]:
    """Run each scenario, and yield its score. `runs` overrides each one's own number."""
    for scenario in SCENARIOS:
        with Sandbox(encoder, Random(f"{scenario.__name__} {seed}")) as sandbox:
            yield scenario(sandbox) if runs is None else scenario(sandbox, runs)
