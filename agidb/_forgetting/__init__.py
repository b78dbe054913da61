"""Unlearning, restoring and erasing.

`targets` turns a request into the rows that it covers, `cascade` adds all that depends on them,
and `moving` takes them away, brings them back or deletes them.
"""

from agidb._forgetting.retention import Retention
from agidb._forgetting.unlearning import Forgetting

__all__ = ["Forgetting", "Retention"]
