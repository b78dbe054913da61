"""What assistants and Git run at their events, and what became of it."""

from agidb.integrations.hooks.failures import Failure, finding, last_error

__all__ = ["Failure", "finding", "last_error"]
