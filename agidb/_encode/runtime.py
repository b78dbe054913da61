"""Loads onnxruntime and the tokenizer library, which no other module imports.

Both are slow to import, and onnxruntime sends telemetry unless it is told not to before it loads.
"""

import os
from pathlib import Path
from typing import Any

ALL_CORES = 0


def cores() -> int:
    """Return the number of cores that this process may use."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def start_session(graph: Path, *, threads: int = 1, unpack_once: bool = False) -> Any:
    """Load a graph, on one thread by default: spreading work across texts scales better.

    With `unpack_once`, 8-bit weights that the graph uses as floats are not unpacked on every call.
    """
    onnxruntime = import_onnxruntime()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = threads
    # Idle threads would otherwise spin, and take the cores from whatever runs beside the model.
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    if unpack_once:
        options.add_session_config_entry("session.disable_quant_qdq", "1")
    options.log_severity_level = 3  # exported graphs often declare shapes that draw warnings
    return onnxruntime.InferenceSession(str(graph), options, providers=["CPUExecutionProvider"])


def quantise(graph: Path, target: Path) -> None:
    """Write `graph` to `target` with its matrices and embeddings in 8 bits."""
    import_onnxruntime()
    import logging

    from onnxruntime.quantization import quantize_dynamic

    # The quantiser logs to the root logger, which would configure it for the whole application.
    placeholder = logging.NullHandler()
    logging.root.addHandler(placeholder)
    try:
        quantize_dynamic(
            graph,
            target,
            op_types_to_quantize=["MatMul", "Gather"],
            per_channel=True,
            reduce_range=True,  # full-range products overflow on x86 processors without VNNI
            extra_options={"EnableSubgraph": True},
        )
    finally:
        logging.root.removeHandler(placeholder)


def load_tokenizer(definition: Path) -> Any:
    """Load a tokenizer, without the padding and truncation that its file may switch on."""
    import tokenizers

    tokenizer = tokenizers.Tokenizer.from_file(str(definition))
    if hasattr(tokenizer, "compile"):  # tokenizers 1.x
        tokenizer.padding = tokenizer.truncation = None
        return tokenizer.compile()
    tokenizer.no_padding()
    tokenizer.no_truncation()
    return tokenizer


def import_onnxruntime() -> Any:
    """Import onnxruntime with telemetry off. Call this before any library imports it."""
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    return onnxruntime
