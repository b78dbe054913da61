"""Reads dated plans in English.

`mentions` finds the times that a text names, and what each is about. `changes` finds the words
that move or cancel a plan, and `new_times` completes a date such as "the 18th" from the old one.
`topics` says whether two clauses are about one event, and `cues` knows a request for the agenda.
"""
