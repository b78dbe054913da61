"""Measure what a client pays before its first call: `python tools/handshake.py [FLAG]...`.

It runs `agidb mcp` with those flags through a handshake and a listing. CPU time is the whole
process's, with bytecode cached as after `pip install`. Tokens are those of each tool's name,
description and input schema as JSON, by the tokenizer of SmolLM2, which is downloaded once.
"""

import json
import os
import resource
import statistics
import subprocess
import sys
import tempfile

from huggingface_hub import hf_hub_download
from tokenizers import Tokenizer

RUNS = 7
CLIENT = {"name": "handshake", "version": "1"}
HELLO = {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": CLIENT}
MESSAGES = (
    {"id": 0, "method": "initialize", "params": HELLO},
    {"method": "notifications/initialized"},
    {"id": 1, "method": "tools/list"},
)


def cpu_seconds() -> float:
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    return used.ru_utime + used.ru_stime


def tokens(text: str) -> int:
    file = hf_hub_download("HuggingFaceTB/SmolLM2-135M-Instruct", "tokenizer.json")
    tokenizer = Tokenizer.from_file(file)
    return len(getattr(tokenizer, "compile", lambda: tokenizer)().encode(text).ids)


def main() -> None:
    lines = "".join(json.dumps({"jsonrpc": "2.0", **one}) + "\n" for one in MESSAGES).encode()
    seconds = []
    with tempfile.TemporaryDirectory() as scratch:
        caching = os.environ | {"PYTHONPYCACHEPREFIX": scratch, "PYTHONDONTWRITEBYTECODE": ""}
        command = [sys.executable, "-m", "agidb", "mcp", "--db", f"{scratch}/store", *sys.argv[1:]]
        for _ in range(RUNS + 1):
            before = cpu_seconds()
            replies = subprocess.check_output(command, input=lines, env=caching)
            seconds.append(cpu_seconds() - before)
    tools = json.loads(replies.splitlines()[-1])["result"]["tools"]
    shown = [{key: one[key] for key in ("name", "description", "inputSchema")} for one in tools]
    text = json.dumps(shown, separators=(",", ":"))
    print(f"{statistics.median(seconds[1:]):.2f} s of CPU, the median of {RUNS}")
    print(f"{len(tools)} tools: {len(text):,} characters, {tokens(text):,} tokens")


if __name__ == "__main__":
    main()
