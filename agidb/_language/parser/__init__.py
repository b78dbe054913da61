"""A small parser of English statements and questions, which needs no model.

A text passes through these stages:

    tokens, time_phrases    sentences of tokens
    mood                    the parts that are asserted or hedged
    clauses, syntax         clauses, with subjects, verbs and complements (`phrases` reads nouns)
    readings                `statements`, by `frames`, `idioms`, `changes` and `copula`
    validity, entities      claims, with their times and names

`endings` reads the end of a plan or of a couple. `extractor` joins the stages, and `questions` runs
them on a question. The word lists are `verbs`, `nouns` and `agidb._base.english`.
"""
