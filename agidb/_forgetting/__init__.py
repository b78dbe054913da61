"""Unlearning, restoring and erasing.

`targets` turns a request into the rows that it covers, `plan` adds all that depends on them,
`removal` hides, restores or deletes them, and `report` says what changed. A concept is found by
`concept`, with the four modules on names.
"""

from agidb._forgetting.retention import Retention
from agidb._forgetting.unlearning import Forgetting

__all__ = ["Forgetting", "Retention"]
