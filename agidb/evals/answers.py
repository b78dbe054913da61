"""Having an LLM answer from what was recalled, and grading its answer."""

import re
from collections.abc import Callable
from dataclasses import dataclass

from agidb.evals.datasets import Question
from agidb.evals.metrics import bleu1, word_f1

Chat = Callable[[str], str]

_ANSWER_PROMPT = """\
Answer the question from the memories, in as few words as you can. Turn relative times such as
"yesterday" into dates. If the memories hold no answer, say so.

{context}

{today}Question: {question}
Answer:"""

_JUDGE_PROMPT = """\
Grade an answer against the reference. It is correct if it states the same thing, in any wording or
date format. Reply with one word: CORRECT or WRONG.

Question: {question}
Reference: {reference}
Answer: {answer}
Grade:"""

_VERDICT = re.compile(r"\W*(correct|incorrect|wrong)\b", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Answer:
    text: str
    bleu1: float
    f1: float
    judged_correct: bool | None
    """None if the judge's reply did not begin with a verdict."""


def answer(chat: Chat, question: Question, context: str) -> Answer | None:
    """Have the model answer, and then judge. A question with no reference is not asked."""
    if question.answer is None:
        return None
    today = f"Today is {question.asked_at:%Y-%m-%d}.\n" if question.asked_at else ""
    text = chat(_ANSWER_PROMPT.format(context=context, today=today, question=question.text)).strip()
    grade = chat(
        _JUDGE_PROMPT.format(question=question.text, reference=question.answer, answer=text)
    )
    verdict = _VERDICT.match(grade)
    correct = verdict[1].casefold() == "correct" if verdict else None
    return Answer(text, bleu1(text, question.answer), word_f1(text, question.answer), correct)
