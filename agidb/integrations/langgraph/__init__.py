"""A LangGraph `BaseStore` that persists, and searches by meaning. See docs/adapters.md."""

from agidb._base.extras import needs_extra

with needs_extra("langgraph", ImportError):
    from langgraph.store.base import validate_op_namespace  # noqa: F401

from agidb.integrations.langgraph.store import AgidbStore

__all__ = ["AgidbStore"]
