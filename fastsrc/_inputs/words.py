"""Free text as the words in it."""

from collections import Counter
from collections.abc import Iterable, Sequence
from unicodedata import category

import numpy as np
from scipy import sparse

from fastsrc._inputs.texts import folded

MOST_WORDS = 50_000
_JOINERS = "\u200c\u200d"  # they stand inside words of Persian and of the Indic scripts
_EVERYWHERE, _LEAST_SHARING = 0.9, 0.1  # shares of the distinct texts


def words_of(texts: Iterable[str]) -> list[set[str]]:
    """Runs of letters, marks and digits. Python's own \\w would part a word at each vowel sign."""
    texts = [*map(folded, texts)]
    marks = {mark for text in texts for mark in set(text)} - set(_JOINERS)
    spaces = {ord(mark): " " for mark in marks if category(mark)[0] not in "LMN"}
    return [set(text.translate(spaces).split()) for text in texts]


def vocabulary(words: list[set[str]]) -> tuple[str, ...]:
    """The words that two of these distinct texts share; none, if they are names or codes."""
    counts = Counter(word for own in words for word in own)
    shared = [word for word, count in counts.items() if 2 <= count <= _EVERYWHERE * len(words)]
    # The parts of codes meet by chance, and hold digits.
    plain = {word for word in shared if not any(map(str.isdigit, word))}
    if sum(not plain.isdisjoint(own) for own in words) < _LEAST_SHARING * len(words):
        return ()
    return tuple(sorted(sorted(shared, key=lambda word: (-counts[word], word))[:MOST_WORDS]))


def word_indicators(texts: Iterable[str], known: Sequence[str]) -> sparse.csr_array:
    """Texts × the known words."""
    place = dict(zip(known, range(len(known)), strict=True))
    rows = [sorted(place[word] for word in own if word in place) for own in words_of(texts)]
    indices = np.array([each for row in rows for each in row], np.int32)
    starts = np.cumsum([0, *map(len, rows)])
    return sparse.csr_array((np.ones(len(indices)), indices, starts), (len(rows), len(known)))
