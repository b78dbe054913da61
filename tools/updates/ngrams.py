"""Fits the models over words: whose words are these, and does one text replace another?"""

import random
from collections.abc import Iterator

import click
import numpy as np
import torch
from torch.nn import functional

from agidb._encode.model_catalog import FITS
from agidb._encode.ngrams import BUCKETS, Features, is_alone, pair_features, sentence_features
from agidb._encode.passages import sentence_spans
from agidb._encode.words import split_words
from agidb._kernel.alike import prefix_similarities
from tools.updates import corpus

_OWN_PENALTY, _PAIR_PENALTY = 0.5, 2.0  # on the n-grams' weights
_POOL, _LONG_POOL = 300, 1500  # later messages, of which the nearest are suspects
_SPEAKER = "Maya: "
_SAME_MATTER = 0.45
_UNCUED = 0.15  # the share of pairs that are weighed as a write's are, with no cue

Example = tuple[Features, bool]


def fit() -> None:
    random_ = random.Random(0)
    weights = {"own": _logistic(list(_voices(random_)), _OWN_PENALTY)}
    for encoder in ("minilm", "lexical"):
        weights[f"replaces, {encoder}"] = _logistic(list(_pairs(encoder, random_)), _PAIR_PENALTY)
    np.savez_compressed(FITS / "ngrams.npz", **weights)


def _voices(random_: random.Random) -> Iterator[Example]:
    """Words alone generalise poorly, so they see much more of the speaker's own talk."""
    talk = [text for chat in corpus.chats() for text in chat]
    said = [story.earlier for story in corpus.stories()]
    amid = [corpus.amid_chat(text, talk, random_) for text in random_.sample(said, 1500)]
    amid += [corpus.amid_chat(text, said, random_) for text in random_.sample(said, 700)]
    own = [corpus.Sentence(text, *span, True) for text in amid for span in sentence_spans(text)]
    for text, start, end, is_own in corpus.voiced_sentences(random_) + own:
        end = start + len(text[start:end].rstrip(".!?"))
        if not is_alone(text, start, end):
            yield sentence_features(text, start, end), is_own


def _pairs(encoder: str, random_: random.Random) -> Iterator[Example]:
    """What recall would weigh: updates, look-alikes, and the nearest of all that came later."""
    signer, stories = corpus.signer_of(encoder), corpus.stories()

    def prefixes(texts: list[str]) -> np.ndarray:
        return np.array([signer.projection.prefix(one) for one in corpus.gists(encoder, texts)])

    def weighed(
        earlier: str, cue: str, texts: list[str], signed: np.ndarray, most: int, lead: str = ""
    ) -> Iterator[Features]:
        statement, asking = prefixes(
            [lead + earlier, earlier if random_.random() < _UNCUED else cue]
        )
        to_statement, to_cue = (prefix_similarities(one, signed) for one in (statement, asking))
        (fit,) = prefix_similarities(asking, statement[np.newaxis])
        for at in np.argsort(-to_statement - to_cue)[:most]:
            yield pair_features(earlier, texts[at], (to_statement[at], to_cue[at], fit))

    talk = [text for chat in corpus.chats("[af]*") for text in chat]
    sentences = corpus.sentences_of(talk)
    others = [random_.choice(story.replaces) for story in stories] + talk
    signed_others = prefixes(others)
    said = corpus.gists("minilm", [story.earlier for story in stories])
    asked = corpus.gists("minilm", [story.cue for story in stories])
    for at, (earlier, cue, replaces, leaves_true) in enumerate(stories):
        for texts, label in ((replaces, True), (leaves_true, False)):
            texts = [
                corpus.amid_chat(t, sentences, random_) if random_.random() < 0.1 else t
                for t in texts
            ]
            lead = _SPEAKER * (at % 3 == 0)
            signed = prefixes([lead + text for text in texts])
            told = weighed(earlier, cue, texts, signed, len(texts), lead)
            yield from ((one, label) for one in told)
        apart = np.flatnonzero(np.maximum(said @ said[at], asked @ asked[at]) < _SAME_MATTER)
        pool = random_.sample(apart.tolist(), 20) + random_.sample(
            range(len(stories), len(others)), _POOL
        )
        near = weighed(earlier, cue, [others[one] for one in pool], signed_others[pool], 2)
        yield from ((one, False) for one in near)
    # A long chat with a named speaker has far closer neighbours than a story does.
    everything = [text for chat in corpus.chats() for text in chat]
    spoken = prefixes([f"{_SPEAKER}{text}" for text in everything])
    for at, text in enumerate(everything):
        words = [word.text for _, word in split_words(text) if word.term]
        cue = f"What is my {' '.join(words[random_.randint(0, len(words) // 2) :][:3])}?"
        pool = [one for one in random_.sample(range(len(everything)), _LONG_POOL) if one != at]
        near = weighed(text, cue, [everything[one] for one in pool], spoken[pool], 3, _SPEAKER)
        yield from ((one, False) for one in near)


def _logistic(examples: list[Example], penalty: float) -> np.ndarray:
    """The n-grams' weights, and then the measures'."""
    buckets = torch.tensor([bucket for one, _ in examples for bucket in one.buckets])
    owners = torch.tensor([at for at, (one, _) in enumerate(examples) for _ in one.buckets])
    measures = torch.tensor(np.array([one.measures for one, _ in examples], np.float32))
    labels = torch.tensor([float(label) for _, label in examples])
    weights = torch.zeros(BUCKETS + measures.shape[1], requires_grad=True)
    optimiser = torch.optim.LBFGS(
        [weights], max_iter=300, history_size=20, line_search_fn="strong_wolfe"
    )

    def loss() -> torch.Tensor:
        optimiser.zero_grad()
        logits = (measures @ weights[BUCKETS:]).index_add(
            0, owners, weights.index_select(0, buckets)
        )
        total = functional.binary_cross_entropy_with_logits(logits, labels, reduction="sum")
        total = (
            total
            + penalty * weights[:BUCKETS].square().sum()
            + 0.1 * weights[BUCKETS:].square().sum()
        )
        total.backward()
        return total

    optimiser.step(loss)
    click.echo(f"n-grams: {len(examples):,} examples, loss {loss().item() / len(examples):.3f}")
    return weights.detach().half().numpy()
