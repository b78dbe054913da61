"""Checks a caller's choice of text encoder, and loads it."""

import os
from collections.abc import Collection, Sequence
from typing import NoReturn

from agidb._encode.bert import Bert
from agidb._encode.lexical import LexicalEncoder
from agidb._encode.minilm import MiniLMEncoder
from agidb._encode.model_catalog import MINILM, MODELS, MULTILINGUAL
from agidb._encode.model_files import ModelFiles
from agidb._encode.word_pieces import SentencePieces, Spelling, WordPieces
from agidb._encode.word_table import WordTable
from agidb.errors import EncoderError
from agidb.types._frozen import frozen
from agidb.types.encoder import Encoder

_SPELLINGS: dict[str, type[Spelling]] = {MINILM.name: WordPieces, MULTILINGUAL.name: SentencePieces}

DEFAULT = MINILM.name
WITH_MODELS = tuple(_SPELLINGS)
BUILT_IN = (*WITH_MODELS, LexicalEncoder.name)
NO_ENCODER, QUICK = "none", "quick"
_MAX_DIMENSIONS = 8192


def encoder_name(choice: str | Encoder) -> str:
    """Return the name that a store records for this choice, which is checked here."""
    if isinstance(choice, str):
        if choice not in BUILT_IN:
            raise EncoderError(
                f"there is no encoder {choice!r}; use {', '.join(map(repr, BUILT_IN))} "
                "or an object that follows agidb.Encoder"
            )
        return choice
    if not isinstance(choice, Encoder):
        raise EncoderError(
            f"{type(choice).__name__} is no encoder; it needs name, dimensions and encode(words)"
        )
    is_built_in = isinstance(choice, LexicalEncoder | MiniLMEncoder)
    check_name_and_width(choice.name, choice.dimensions, reserved=() if is_built_in else BUILT_IN)
    return choice.name


def check_name_and_width(name: object, width: object, reserved: Collection[str]) -> None:
    """Raise `EncoderError` unless these suit an encoder of text or of media."""
    if not isinstance(name, str) or not name.isprintable() or not name:
        raise EncoderError(f"an encoder's name must be a line of text, not {name!r}")
    if name in reserved:
        raise EncoderError(f"{name!r} is a built-in encoder's name; give yours another")
    if not isinstance(width, int) or not 0 < width <= _MAX_DIMENSIONS:
        raise EncoderError(f"an encoder has from 1 to {_MAX_DIMENSIONS} dimensions, not {width!r}")


def load_encoder(
    choice: str | Encoder, folder: str | os.PathLike[str] | None, *, quick: bool = False
) -> Encoder:
    """Return the chosen encoder. Model files are fetched here, if need be, and never later.

    With `quick`, a `WordTable` stands in for MiniLM.
    """
    if not isinstance(choice, str):
        return choice
    if encoder_name(choice) == LexicalEncoder.name:
        return LexicalEncoder()
    model = WordTable if quick and choice == MINILM.name else Bert
    return MiniLMEncoder(model(ModelFiles(MODELS[choice], folder)), _SPELLINGS[choice])


def stand_in(name: str, dimensions: int) -> Encoder:
    """Return an encoder that loads no model. The lexical one has none, and rules of its own."""
    return LexicalEncoder() if name == LexicalEncoder.name else Unloaded(name, dimensions)


@frozen
class Unloaded:
    name: str
    dimensions: int

    def encode(self, words: Sequence[str]) -> NoReturn:
        raise EncoderError(
            f"this needs the store's encoder, {self.name!r}; open it without encoder={NO_ENCODER!r}"
        )
