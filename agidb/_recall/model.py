"""Signals to scores, and scores to confidence."""

import numpy as np


class Model:
    def __init__(self, encoder):
        self.weights = {
            "lanes": 10,
            "gist": 3.5,
            "terms": 4,
            "named": 1.5,
            "own": 0.7,
            "said near": 2.5,
            "previous": 0.45,
            "second previous": 0.2,
            "next": 0.25,
            "session best": 0.3,
        }

    def shares(self, evidence):
        return {n: w * evidence.signals[n] for n, w in self.weights.items()}

    def scores(self, evidence):
        return sum(self.shares(evidence).values())

    def confidences(self, cue, evidence, scores, picked, passages):
        return np.clip(evidence.signals["lanes"][picked].astype(float), 0, 0.95)
