"""Fits the judge's adapters: is it replaced, whose words are they, and is it English?"""

import random
from collections.abc import Iterator
from datetime import UTC, datetime
from typing import NamedTuple

import click
import numpy as np
import torch
from huggingface_hub import hf_hub_download
from torch.nn import functional

from agidb._encode.graphs.deberta import USUAL
from agidb._encode.judge import ENGLISH, OWN, REPLACES, Pieces, pair_input, sentence_input
from agidb._encode.model_catalog import JUDGE, SAFETENSORS, TOKENIZER
from agidb._encode.runtime import load_tokenizer
from agidb._floors.semantic.updates.heuristics import claim_as_text
from agidb.extractors import BuiltinExtractor, Utterance
from tools.updates import corpus
from tools.updates.deberta import Judge

_EPOCHS, _BATCH, _RATE, _WARM_UP = 3, 32, 1.2e-3, 0.05
_PADDED = 0.12  # the share of messages that are put amid other talk
_SAME_MATTER = 0.45  # stories this alike may update each other, so they make no near misses
_UNLABELLED = -1.0
_SMOOTHING = 0.002  # model-written labels are sometimes wrong
_UNUSUAL_WEIGHT, _EXIT_WEIGHT = 2.0, 0.4


class Example(NamedTuple):
    ids: list[int]
    labels: dict[int, bool]


def fit() -> None:
    files = {
        name: hf_hub_download(JUDGE.repository, name, revision=JUDGE.revision, token=False)
        for name in JUDGE.hashes
    }
    tokenizer, random_ = load_tokenizer(files[TOKENIZER]), random.Random(0)
    torch.manual_seed(0)

    def pieces(text: str) -> list[int]:
        return list(tokenizer.encode(text, add_special_tokens=False).ids)

    batches = [
        batch for _ in range(_EPOCHS) for batch in _batches(_examples(pieces, random_), random_)
    ]
    model, steps = Judge(files[SAFETENSORS], outputs=3), len(batches)
    optimiser = torch.optim.AdamW(model.parameters(), _RATE, fused=True)
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimiser, lambda step: min((step + 1) / (_WARM_UP * steps), 1 - step / steps)
    )
    losses = []
    for step, batch in enumerate(batches, start=1):
        loss = _loss(model, batch)
        loss.backward()
        torch.nn.utils.clip_grad_norm_(model.parameters(), 1)
        optimiser.step()
        schedule.step()
        optimiser.zero_grad()
        losses.append(loss.item())
        if step % 100 == 0:
            click.echo(f"judge: step {step} of {steps}, loss {np.mean(losses[-100:]):.3f}")
    np.savez_compressed(JUDGE.adapters, **model.arrays())


def _loss(model: Judge, batch: list[Example]) -> torch.Tensor:
    length = max(len(one.ids) for one in batch)
    logits = model(torch.tensor([one.ids + [0] * (length - len(one.ids)) for one in batch]))
    labels = torch.tensor(
        [[one.labels.get(at, _UNLABELLED) for at in range(3)] for one in batch]
    ).float()
    is_unusual = labels == torch.tensor([float(logit < 0) for logit in USUAL])
    needs_all = is_unusual.any(1, keepdim=True)
    labels, is_unusual = torch.hstack([labels, needs_all]), torch.hstack([is_unusual, needs_all])
    weights = (labels != _UNLABELLED) * torch.where(is_unusual, _UNUSUAL_WEIGHT, 1)
    weights[:, -1] *= _EXIT_WEIGHT
    targets = labels.clamp(_SMOOTHING, 1 - _SMOOTHING)
    summed = functional.binary_cross_entropy_with_logits(logits, targets, weights, reduction="sum")
    return summed / _BATCH


def _batches(examples: list[Example], random_: random.Random) -> list[list[Example]]:
    """Of like lengths, so that little is padding."""
    examples.sort(key=lambda one: len(one.ids) + 2 * random_.random())
    batches = [examples[at : at + _BATCH] for at in range(0, len(examples), _BATCH)]
    random_.shuffle(batches)
    return batches


def _examples(pieces: Pieces, random_: random.Random) -> list[Example]:
    """Near misses and padding are drawn afresh for each epoch."""
    pairs = [*_told(random_), *((*pair, False) for pair in _near_misses(random_))]
    examples = [
        Example(pair_input(pieces, earlier, later), {REPLACES: label, ENGLISH: True})
        for earlier, later, label in pairs
    ]
    examples += [
        Example(pair_input(pieces, story.earlier, later), {ENGLISH: False})
        for story in corpus.stories("other_languages.jsonl")
        for later in story.replaces + story.leaves_true
    ]
    return examples + [
        Example(sentence_input(pieces, text, start, end), {OWN: is_own})
        for text, start, end, is_own in corpus.voiced_sentences(random_)
    ]


def _told(random_: random.Random) -> Iterator[tuple[str, str, bool]]:
    """The stories' own pairs. Some have the statement in the form that a claim is judged in."""
    talk = [one for chat in corpus.chats("friends") for one in corpus.sentences_of(chat)]
    for story in corpus.stories():
        said = Utterance(story.earlier, datetime(2025, 1, 1, tzinfo=UTC), "user")
        claims = BuiltinExtractor().extract(said).claims
        forms = [claim_as_text(claim, "user") for claim in claims]
        is_whole = len(forms) == 1 and len(forms[0].split()) + 2 >= len(story.earlier.split())
        for later in story.replaces + story.leaves_true:
            earlier = forms[0] if is_whole and random_.random() < 0.15 else story.earlier
            is_padded = random_.random() < _PADDED
            message = corpus.amid_chat(later, talk, random_) if is_padded else later
            yield earlier, message, later in story.replaces


def _near_misses(random_: random.Random) -> Iterator[tuple[str, str]]:
    """Texts that an encoder finds alike, of which neither bears on the other."""

    def near(similarities: np.ndarray) -> int:
        return int(random_.choice(np.argsort(-similarities)[:6]))

    for chat in corpus.chats():
        said = corpus.sentences_of(chat)
        vectors = corpus.gists("minilm", said)
        for at in random_.sample(range(8, len(said)), 24):
            yield said[random_.choice(np.argsort(-vectors[:at] @ vectors[at])[:2])], said[at]

    stories = corpus.stories()
    talk = corpus.sentences_of([text for chat in corpus.chats("[af]*") for text in chat])
    talking = corpus.gists("minilm", talk)
    stating = corpus.gists("minilm", [story.earlier for story in stories])
    asking = corpus.gists("minilm", [story.cue for story in stories])
    for at in random_.sample(range(len(talk)), 1000):
        yield stories[near(stating @ talking[at])].earlier, talk[at]
    for at in random_.sample(range(len(stories)), 2200):
        later = random_.choice(stories[at].replaces)
        (telling,) = corpus.gists("minilm", [later])
        is_apart = np.maximum(stating @ stating[at], asking @ asking[at]) < _SAME_MATTER
        if random_.random() < 0.25:
            yield talk[near(talking @ telling)], later
        else:  # a small pool, as one person's statements are
            pool = random_.sample(np.flatnonzero(is_apart).tolist(), 150)
            yield stories[pool[near(stating[pool] @ telling)]].earlier, later
