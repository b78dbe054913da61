"""A LangGraph `BaseStore` that persists, and searches by meaning. See docs/adapters.md."""

from agidb.integrations._adapting import missing_library

try:
    from langgraph.store.base import validate_op_namespace  # noqa: F401
except ImportError as error:
    raise missing_library("langgraph", error) from error

from agidb.integrations.langgraph.store import AgidbStore

__all__ = ["AgidbStore"]
