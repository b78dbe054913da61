"""Turns text and labels into the tensors that a GLiNER graph reads."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from agidb._encode.runtime import load_tokenizer
from agidb._language.gliner.files import EXPORT_REMEDY, TOKENIZER, GlinerSettings, find
from agidb.errors import ExtractorError

_WORD = re.compile(r"\w+(?:[-_]\w+)*|\S")  # the split that the models are trained on
_MAX_TOKENS_A_WORD = 32  # so that a base64 blob cannot fill a window
_OVERLAP_WORDS = 48


@dataclass(frozen=True, slots=True)
class TokenizedWord:
    start: int
    end: int
    tokens: list[int]


@dataclass(frozen=True, slots=True)
class WordWindow:
    """As many words as the model reads at once, and whether the text goes on at either side."""

    words: list[TokenizedWord]
    cut_before: bool
    cut_after: bool


class InputBuilder:
    """Lays out `[CLS] <<ENT>> label ... <<SEP>> (<<REL>> label ... <<SEP>>) words [SEP]`."""

    def __init__(
        self,
        folder: Path,
        settings: GlinerSettings,
        entities: Sequence[str],
        relations: Sequence[str],
    ) -> None:
        self._settings = settings
        self._encode = _read_tokenizer(find(folder, TOKENIZER)).encode
        prompt = self._label_list(settings.entity_marker, entities)
        if settings.has_relations:
            prompt += self._label_list(settings.relation_marker, relations)
        # The 1.0 tokenizers take no pre-split input, so see what they put around one known token.
        framed = self._encode(settings.separator, add_special_tokens=True).ids
        middle = framed.index(self._marker(settings.separator))
        self._opening: list[int] = framed[:middle] + prompt
        self._closing: list[int] = framed[middle + 1 :]
        self._room = settings.max_tokens - len(self._opening) - len(self._closing)
        if self._room < 4 * _MAX_TOKENS_A_WORD:
            raise ExtractorError(
                f"the labels take {len(prompt)} of the GLiNER model's {settings.max_tokens} "
                "tokens, which leaves too few for the text; give fewer or shorter labels"
            )

    def windows(self, text: str) -> Iterator[WordWindow]:
        """Cover all of `text`. Windows overlap, so that what one cuts, the next holds whole."""
        words = [
            TokenizedWord(match.start(), match.end(), tokens[:_MAX_TOKENS_A_WORD])
            for match in _WORD.finditer(text)
            if (tokens := self._tokens(match.group()))  # a control character may have none
        ]
        first = 0
        while first < len(words):
            stop = first + self._count_fitting(words[first : first + self._settings.max_words])
            yield WordWindow(words[first:stop], cut_before=first > 0, cut_after=stop < len(words))
            if stop == len(words):
                return
            first = stop - min(_OVERLAP_WORDS, (stop - first) // 2)

    def tensors(self, window: WordWindow) -> dict[str, NDArray[Any]]:
        """Return the graph's inputs by name, each a batch of one."""
        ids = list(self._opening)
        word_numbers = [0] * len(ids)
        for number, word in enumerate(window.words, start=1):
            ids += word.tokens
            word_numbers += self._pooled(number, len(word.tokens))
        ids += self._closing
        word_numbers += [0] * len(self._closing)
        tensors: dict[str, NDArray[Any]] = {
            "input_ids": np.array([ids], np.int64),
            "attention_mask": np.ones((1, len(ids)), np.int64),
            "words_mask": np.array([word_numbers], np.int64),
            "text_lengths": np.array([[len(window.words)]], np.int64),
        }
        if not self._settings.token_level:
            firsts, widths = np.indices((len(window.words), self._settings.max_width), np.int64)
            spans = np.stack([firsts, firsts + widths], axis=-1).reshape(1, -1, 2)
            tensors |= {"span_idx": spans, "span_mask": spans[..., 1] < len(window.words)}
        return tensors

    def _pooled(self, number: int, token_count: int) -> list[int]:
        """Return a word's number for the tokens that stand for it, and 0 for its others."""
        others = [0] * (token_count - 1)
        by_pooling = {"first": [number, *others], "last": [*others, number]}
        return by_pooling.get(self._settings.pooling, [number] * token_count)

    def _count_fitting(self, words: list[TokenizedWord]) -> int:
        used = np.cumsum([len(word.tokens) for word in words])
        return int(np.searchsorted(used, self._room, side="right"))

    def _label_list(self, marker: str, labels: Sequence[str]) -> list[int]:
        ids = [token for label in labels for token in (self._marker(marker), *self._tokens(label))]
        return [*ids, self._marker(self._settings.separator)]

    def _marker(self, marker: str) -> int:
        tokens = self._tokens(marker)
        if len(tokens) != 1:
            raise ExtractorError(f"the GLiNER model's {TOKENIZER} lacks {marker}; {EXPORT_REMEDY}")
        return tokens[0]

    def _tokens(self, text: str) -> list[int]:
        return list(self._encode(text, add_special_tokens=False).ids)


def _read_tokenizer(path: Path) -> Any:
    try:
        return load_tokenizer(path)
    except Exception as error:  # tokenizers raises bare `Exception`
        raise ExtractorError(f"{path} cannot be read ({error}); {EXPORT_REMEDY}") from error
