"""Fits the linker for each encoder that has a model: which statement does a message bear on?"""

import random

import click
import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from agidb._encode.encoders import WITH_MODELS
from agidb._encode.model_catalog import FITS
from agidb._encode.passages import split_passages, split_sentences
from agidb._encode.signer import new_projection
from agidb._floors.semantic.updates.linker import decoder, gist_of, signs_of
from tools.updates import corpus

_HIDDEN, _STEPS, _BATCH, _RATE, _POOL = 64, 500, 256, 2e-3, 3000
_SCALE, _GAIN, _OFFSET = 14.0, 10.0, -9.0  # where the fit starts from
_PENALTY = 0.005  # on how far it turns a sentence's vector
_SAME_MATTER = 0.7
_SPEAKERS = (None, None, "user", "Maya")


class Scorer(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.turn = nn.Parameter(torch.zeros(width, width))
        self.bias = nn.Parameter(torch.zeros(width))
        self.priors = nn.ModuleDict(
            {
                name: nn.Sequential(nn.Linear(width, _HIDDEN), nn.ReLU(), nn.Linear(_HIDDEN, 1))
                for name in ("news", "lasting")
            }
        )

    def forward(self, later: Tensor, earlier: Tensor) -> Tensor:
        near = _SCALE * (later + later @ self.turn + self.bias) @ earlier.T
        news = self.priors["news"](_GAIN * functional.dropout(later, 0.1))
        return near + news + self.priors["lasting"](_GAIN * earlier).T + _OFFSET

    def arrays(self) -> dict[str, np.ndarray]:
        learned = {
            "to earlier": _SCALE * (torch.eye(len(self.turn)) + self.turn),
            "to earlier, bias": _SCALE * self.bias,
        }
        for name, (hidden, _, output) in self.priors.items():
            learned[f"{name}, hidden"] = torch.vstack([_GAIN * hidden.weight.T, hidden.bias])
            learned[f"{name}, output"] = torch.cat([output.weight[0], output.bias + _OFFSET / 2])
        return {name: weight.detach().half().numpy() for name, weight in learned.items()}


def fit() -> None:
    for encoder in WITH_MODELS:
        np.savez_compressed(FITS / f"linker-{encoder}.npz", **fitted(encoder).arrays())


def fitted(encoder: str) -> Scorer:
    """An update must pick its statement out of a pool, and chat must pick nothing."""
    torch.manual_seed(0)
    random_, stories = random.Random(0), corpus.stories()
    chat = [text for one in corpus.chats("[af]*") for text in one]
    talk = corpus.sentences_of(chat)
    statements = [
        corpus.amid_chat(story.earlier, talk, random_) if random_.random() < 0.15 else story.earlier
        for story in stories
    ]
    stored = _as_stored(encoder, statements + chat, random_)
    owners = torch.tensor([at for at, story in enumerate(stories) for _ in story.replaces])
    told = [text for story in stories for text in story.replaces]
    updates = torch.tensor(np.array([_amid_chat(encoder, text, talk, random_) for text in told]))
    chatter = torch.tensor(
        np.array([one for text in chat for one in _sentences(encoder, text, random_)])
    )
    said = torch.tensor(corpus.gists(encoder, [story.earlier for story in stories]))
    asked = torch.tensor(corpus.gists(encoder, [story.cue for story in stories]))
    # Another story on the same matter is no wrong answer.
    alike = functional.pad(
        torch.maximum(said @ said.T, asked @ asked.T) > _SAME_MATTER, (0, len(chat))
    )
    model = Scorer(stored.shape[1])
    optimiser = torch.optim.AdamW(model.parameters(), _RATE, weight_decay=0.1)
    schedule = torch.optim.lr_scheduler.LinearLR(optimiser, 1, 0.1, _STEPS)
    for _ in range(_STEPS):
        batch, pool = torch.randint(len(updates), (_BATCH,)), torch.randperm(len(stored))[:_POOL]
        own = owners[batch]
        wrong = model(updates[batch], stored[pool]).masked_fill(alike[own][:, pool], -30)
        right = model(updates[batch], stored[own]).diagonal()[:, None]
        idle = model(chatter[torch.randint(len(chatter), (_BATCH,))], stored[pool])
        loss = (
            functional.pad(torch.hstack([wrong - right, -right]), (0, 1)).logsumexp(1).mean()
            + functional.pad(idle, (0, 1)).logsumexp(1).mean()
            + _PENALTY * model.turn.square().sum()
        )
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        schedule.step()
    click.echo(f"linker, {encoder}: loss {loss.item():.3f}")
    return model


def _as_stored(encoder: str, texts: list[str], random_: random.Random) -> Tensor:
    """The vectors that the linker recovers from the prefixes of their first passages."""
    signer = corpus.signer_of(encoder)
    signed = [signer.sign(split_passages(text), random_.choice(_SPEAKERS)) for text in texts]
    signs, width = (
        signs_of(np.array([one.prefixes[0] for one in signed])),
        signer.encoder.dimensions,
    )
    return torch.tensor(signs @ decoder(new_projection(width), width))


def _amid_chat(encoder: str, text: str, talk: list[str], random_: random.Random) -> np.ndarray:
    """A message's gist, now and then as it is read after other talk."""
    before = f"{random_.choice(talk)}\n" * (random_.random() < 0.25)
    vectors = corpus.signer_of(encoder).in_context(
        split_passages(before + text), random_.choice(_SPEAKERS)
    )
    return gist_of(vectors[sum(map(len, split_sentences(before))) :])


def _sentences(encoder: str, text: str, random_: random.Random) -> list[np.ndarray]:
    vectors = corpus.signer_of(encoder).in_context(split_passages(text), random_.choice(_SPEAKERS))
    ends = np.cumsum([len(sentence) for sentence in split_sentences(text)])
    return [gist_of(one) for one in np.split(vectors, ends[:-1])]
