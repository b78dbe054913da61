"""Starting onnxruntime and the tokenizer library, both slow to import, the way agidb needs them."""

import os
from typing import Any


def start_session(graph: bytes) -> Any:
    """A single-threaded session: work is spread across texts, which scales better."""
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")  # read when the library loads
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.log_severity_level = 3
    return onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])


def load_tokenizer(definition: bytes) -> Any:
    """Without the padding and truncation that a tokenizer.json may switch on."""
    import tokenizers

    tokenizer = tokenizers.Tokenizer.from_str(definition.decode())
    if hasattr(tokenizer, "compile"):  # tokenizers 1.x
        tokenizer.padding = tokenizer.truncation = None
        return tokenizer.compile()
    tokenizer.no_padding()
    tokenizer.no_truncation()
    return tokenizer
