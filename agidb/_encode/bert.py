"""A BERT model and its tokenizer, which threads may share."""

import threading
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from agidb._encode.model_catalog import TOKENIZER
from agidb._encode.model_files import ModelFiles
from agidb._encode.runtime import load_tokenizer, start_session


class Bert:
    """A model that is loaded on first use, so that commands that only list start quickly."""

    def __init__(self, files: ModelFiles) -> None:
        self.name = files.model.name
        self._files = files
        self._loading = threading.Lock()
        self._loaded: tuple[Any, Any] | None = None
        self._input_names: list[str] = []

    def ids(self, text: str) -> list[int]:
        """Return the pieces of a text, with no marks around them."""
        tokenizer, _ = self._model()
        return list(tokenizer.encode(text, add_special_tokens=False).ids)

    def piece(self, piece_id: int) -> str:
        tokenizer, _ = self._model()
        return str(tokenizer.id_to_token(piece_id))

    def run(self, first: Sequence[int], second: Sequence[int] = ()) -> NDArray[np.float32]:
        """Return the output for one input of one or two segments.

        There are no batches: in a batch, int8 scaling lets texts affect each other.
        """
        _, session = self._model()
        ids, segments = [*first, *second], [0] * len(first) + [1] * len(second)
        rows = np.array([[ids], [segments], [[1] * len(ids)]], np.int64)
        inputs = {"input_ids": rows[0], "token_type_ids": rows[1], "attention_mask": rows[2]}
        wanted = {name: inputs[name] for name in self._input_names}
        output: NDArray[np.float32] = session.run(None, wanted)[0][0]
        return output

    def _model(self) -> tuple[Any, Any]:
        with self._loading:
            if self._loaded is None:
                from concurrent.futures import ThreadPoolExecutor  # slow to import

                with ThreadPoolExecutor(1) as pool:  # both are mostly native code
                    session = pool.submit(lambda: start_session(self._files.verified_graph()))
                    tokenizer = load_tokenizer(self._files.verified(TOKENIZER))
                    self._input_names = [node.name for node in session.result().get_inputs()]
                    self._loaded = (tokenizer, session.result())
            return self._loaded
