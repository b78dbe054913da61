"""A client for an OpenAI-compatible chat endpoint."""

from agidb._language.chat.deadline import answer_within, check_timeout
from agidb._language.chat.endpoint import ChatEndpoint

__all__ = ["ChatEndpoint", "answer_within", "check_timeout"]
