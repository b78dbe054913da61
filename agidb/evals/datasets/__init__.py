"""The public benchmarks of conversational memory, read into one shape."""

from agidb.evals.datasets.beam import read_beam
from agidb.evals.datasets.locomo import read_locomo
from agidb.evals.datasets.longmemeval import read_longmemeval
from agidb.evals.datasets.realtalk import read_realtalk
from agidb.evals.datasets.records import Conversation, Message, Question

__all__ = [
    "Conversation",
    "Message",
    "Question",
    "read_beam",
    "read_locomo",
    "read_longmemeval",
    "read_realtalk",
]
