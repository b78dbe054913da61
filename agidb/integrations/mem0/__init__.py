"""mem0's `Memory` and `AsyncMemory` on agidb, with no LLM and no mem0. See docs/adapters.md."""

from agidb.integrations.mem0.aio import AsyncMemory
from agidb.integrations.mem0.memory import Memory

__all__ = ["AsyncMemory", "Memory"]
