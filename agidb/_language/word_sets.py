"""Long lists of words read better unquoted."""


def word_set(text: str) -> frozenset[str]:
    return frozenset(text.split())
