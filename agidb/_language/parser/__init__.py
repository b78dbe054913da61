"""A small parser of English statements and questions, which needs no model.

A text passes through these stages:

    tokens, time_phrases    sentences of tokens
    mood                    the parts that are asserted or hedged
    clauses, subjects       clauses and their subjects (`phrases` reads the noun phrases)
    predication             their verbs and complements
    readings                statements, by `frames`, `idioms`, `changes` and `copula`
    restrictions, guesses   which of them are no full denial, or may be a figure of speech
    validity, references    claims, with their times and names

`cancellations` and `partings` read the end of a plan or of a couple, mostly from `outlines`.

`words`, `verbs` and `nouns` are the lexicon.
"""

from agidb._language.parser.extractor import BuiltinExtractor
from agidb._language.parser.questions import Question, parse_question

__all__ = ["BuiltinExtractor", "Question", "parse_question"]
