"""A client for an OpenAI-compatible chat endpoint."""

from agidb._language.chat.endpoint import ChatEndpoint, answer_within, check_timeout

__all__ = ["ChatEndpoint", "answer_within", "check_timeout"]
