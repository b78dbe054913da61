"""The extractor that runs a GLiNER model."""

import os
from collections.abc import Sequence
from pathlib import Path

from agidb._language.gliner.files import DEFAULT_MODEL, model_folder, read_settings
from agidb._language.gliner.predictions import Prediction, to_extraction
from agidb.errors import ExtractorError, InputError
from agidb.types.extraction import Extraction, Utterance

DEFAULT_ENTITIES = ("person", "organization", "place", "product", "project", "event")
DEFAULT_RELATIONS = ("lives in", "works at", "married to", "likes", "owns", "uses")


class GlinerExtractor:
    """Finds entities with a GLiNER model, and also facts if the model can find relations.

    The model is fetched and loaded at once, so that a missing file shows before anything is stored.
    A hub model is downloaded once, and is then read from the cache. Your hub token is sent only for
    a model that you name in place of the default.

    A relation's label becomes its predicate. A long text is read in overlapping windows, and both
    ends of a relation must lie in one window.

    Span-level and token-level uni-encoder models work. Bi-encoders, decoders, `gcn` relation layers
    and word splitters for languages without spaces are refused.

    Args:
        model: A folder, or a hub id that may end in `@REVISION`.
        entities: The kinds of entity to find, such as "person".
        relations: The kinds of relation to find. Default: everyday ones, if the model can find any.
        threshold: The lowest score, between 0 and 1, at which a finding is kept.
    """

    def __init__(
        self,
        model: str | os.PathLike[str] = DEFAULT_MODEL,
        *,
        entities: Sequence[str] = DEFAULT_ENTITIES,
        relations: Sequence[str] | None = None,
        threshold: float = 0.5,
    ) -> None:
        from agidb._language.gliner.model import GlinerModel  # loads NumPy

        entities = _labels("entities", entities)
        relations = None if relations is None else _labels("relations", relations)
        if not entities:
            raise InputError("entities is empty; give at least one label, such as 'person'")
        if not isinstance(threshold, int | float) or not 0 < threshold < 1:
            raise InputError(f"threshold is {threshold!r}; give a number between 0 and 1")
        folder = model_folder(model)
        settings = read_settings(folder)
        if relations is None:
            relations = DEFAULT_RELATIONS if settings.has_relations else ()
        elif relations and not settings.has_relations:
            raise ExtractorError(
                f"the GLiNER model {model} finds entities only; "
                "leave out relations, or export a relation (relex) model"
            )
        self.name = f"gliner:{Path(model).absolute().name}"
        self._model = GlinerModel(folder, settings, entities, relations, threshold)

    def predict(self, text: str) -> Prediction:
        """Return the model's mentions and relations with their scores, for tuning labels.

        Args:
            text: The text to read.
        """
        return self._model.predict(text)

    def extract(self, utterance: Utterance) -> Extraction:
        """Return the entities, and a claim for each relation that the text plainly states.

        Args:
            utterance: The text, with its time and speaker.
        """
        return to_extraction(self.predict(utterance.text), utterance)


def _labels(argument: str, labels: Sequence[str]) -> tuple[str, ...]:
    # The model's markers look like <<ENT>>; one inside a label would shift all later labels.
    if isinstance(labels, str) or not all(
        isinstance(label, str) and label.strip() and "<<" not in label for label in labels
    ):
        raise InputError(f"{argument} is {labels!r}; give a list of labels in plain words")
    return tuple(dict.fromkeys(labels))
