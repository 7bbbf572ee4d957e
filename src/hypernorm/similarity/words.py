"""The words in a column's name, and how alike two words are."""

import re
import unicodedata
from collections.abc import Collection
from functools import lru_cache

from hypernorm.similarity.vocabulary import FILLERS, SENSES

_CAMEL_HUMP = re.compile(
    r"(?<=[a-z]{2})(?=[A-Z])|(?<=[a-z])(?=[A-Z][a-z]{2})|(?<=[A-Z])(?=[A-Z][a-z]{2})"
)
_WORD = re.compile(r"[^\W\d_]+|\d+")
_SIGNS = str.maketrans({"%": " percent ", "#": " number ", "'": "", "’": ""})
_VOWELS = frozenset("aeiou")
_SHORTEST_PART = 3
_LONGEST_COMPOUND = 40

SYNONYM = 0.8


def split_words(name: str) -> tuple[str, ...]:
    """The words of `totalRevenue_2024`, in lower case and without accents or fillers."""
    decomposed = unicodedata.normalize("NFKD", name)
    plain = "".join(letter for letter in decomposed if not unicodedata.combining(letter))
    spaced = _CAMEL_HUMP.sub(" ", plain.translate(_SIGNS)).casefold()
    words = [word.lstrip("0") or "0" for word in _WORD.findall(spaced)]
    return tuple([word for word in words if word not in FILLERS] or words)


def split_compound(word: str, known: Collection[str]) -> tuple[str, ...]:
    """Cut `shipdate` into `ship` and `date`, where the other table uses such words."""
    if word in known or word in SENSES or word.isdigit() or len(word) > _LONGEST_COMPOUND:
        return (word,)
    return _known_parts(word, known) or (word,)


def _known_parts(word: str, known: Collection[str]) -> tuple[str, ...] | None:
    for cut in range(len(word) - 2, _SHORTEST_PART - 1, -1):
        head, rest = word[:cut], word[cut:]
        if head in known or head in SENSES:
            if rest in known or rest in SENSES:
                return (head, rest)
            if parts := _known_parts(rest, known):
                return (head, *parts)
    return None


@lru_cache(maxsize=1 << 16)
def word_likeness(one: str, other: str) -> float:
    """From 0 for unrelated words to 1 for the same word."""
    if one == other:
        return 1.0
    if one.isdigit() or other.isdigit():
        return 0.0
    short, long = sorted((_singular(one), _singular(other)), key=len)
    if short == long:
        return 0.97
    shared_sense = SENSES.get(short, frozenset()) & SENSES.get(long, frozenset())
    spelled = _spelling_likeness(short, long)
    if shared_sense:
        return 0.95 if spelled else SYNONYM
    # Two words that each have a meaning of their own, as `count` and `country` do.
    return spelled * 0.4 if short in SENSES and long in SENSES else spelled


def _singular(word: str) -> str:
    if word in SENSES or len(word) < 4 or word.endswith("ss"):
        return word
    return word[:-3] + "y" if word.endswith("ies") else word.removesuffix("s")


def _spelling_likeness(short: str, long: str) -> float:
    if len(short) < 2:
        return 0.4 if long.startswith(short) else 0.0
    if long.startswith(short):
        return 0.85 if len(short) > 2 else 0.55
    if len(short) > 3 and long.endswith(short):
        return 0.7 if len(long) - len(short) > 2 else 0.3  # `un` and `in` turn a meaning round
    if len(short) > 4 and short in long:
        return 0.6
    if short[0] != long[0]:
        return 0.0
    stem = _shared_start(short, long)
    if len(short) > 4 and _one_slip_apart(short[stem:], long[stem:]):
        return 0.8
    if stem >= max(4, len(short) - 3):
        return 0.75 if stem > 4 else 0.55
    if _is_contraction(short, long):
        return 0.75 if len(short) > 2 else 0.5
    return 0.0


def _shared_start(short: str, long: str) -> int:
    return next((at for at, letter in enumerate(short) if letter != long[at]), len(short))


def _one_slip_apart(short: str, long: str) -> bool:
    """Whether two endings that differ at their first letter differ in nothing else."""
    swapped = short[1::-1] + short[2:]
    return long[1:] in (short, short[1:]) or long == swapped


def _is_contraction(short: str, long: str) -> bool:
    """Whether `short` is `long` with letters left out, as abbreviations leave out vowels."""
    letters = iter(long)
    in_order = all(letter in letters for letter in short)
    return in_order and sum(letter in _VOWELS for letter in short[1:]) <= (len(short) > 3)
