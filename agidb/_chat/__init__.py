"""A client for an OpenAI-compatible chat endpoint."""

from agidb._chat.deadline import answer_within, check_timeout
from agidb._chat.endpoint import ChatEndpoint

__all__ = ["ChatEndpoint", "answer_within", "check_timeout"]
