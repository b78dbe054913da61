"""The code graph: what a repository defines, who uses it, and a first memory of the project."""

from agidb._code.api import Code
from agidb._store.code_graphs import delete_graphs

__all__ = ["Code", "delete_graphs"]
