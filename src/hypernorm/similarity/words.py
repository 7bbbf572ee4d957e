"""The words in a column's name, and how alike two words are."""

import re
import unicodedata
from collections.abc import Collection
from functools import cache, lru_cache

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


def spaced(name: str) -> str:
    """`netCost%` as `net cost percent`."""
    return _CAMEL_HUMP.sub(" ", name.translate(_SIGNS)).casefold()


def split_words(name: str) -> tuple[str, ...]:
    """The words of `totalRevenue_2024`, in lower case and without accents or fillers."""
    decomposed = unicodedata.normalize("NFKD", name)
    plain = "".join(letter for letter in decomposed if not unicodedata.combining(letter))
    words = [word.lstrip("0") or "0" for word in _WORD.findall(spaced(plain))]
    if len(words) > 1 and words[-1] in ("at", "on"):
        words[-1] = "date"  # as in `created_at`
    return tuple([word for word in words if word not in FILLERS] or words)


def split_compound(word: str, known: Collection[str]) -> tuple[str, ...]:
    """Cut `shipdate` or `custname` in two, where the other table uses such words."""
    if word in known or _singular(word) in SENSES or not word.isalpha():
        return (word,)
    if not _SHORTEST_PART + 2 <= len(word) <= _LONGEST_COMPOUND:
        return (word,)

    @cache
    def best(rest: str) -> tuple[float, tuple[str, ...]]:
        """The likeliest cut of `rest` into parts, with the product of their likelihoods."""
        uncut = _familiarity(rest, known) if rest != word else 0.0
        options: list[tuple[float, tuple[str, ...]]] = [(uncut, (rest,))]
        for cut in range(_SHORTEST_PART, len(rest) - 1):
            if head := _familiarity(rest[:cut], known):
                likelihood, parts = best(rest[cut:])
                options.append((0.9 * head * likelihood, (rest[:cut], *parts)))
        return max(options)

    likelihood, parts = best(word)
    has_whole_word = any(part in known or part in SENSES for part in parts)
    return parts if likelihood > 0.45 and has_whole_word else (word,)


def _familiarity(part: str, known: Collection[str]) -> float:
    if part in known or part in SENSES:
        return 1.0
    if len(part) < _SHORTEST_PART:
        return 0.0
    longer = (word for word in known if word[0] == part[0] and len(word) > len(part))
    return 0.8 * any(word.startswith(part) or _is_contraction(part, word) for word in longer)


def same_sense(word: str, other: str) -> bool:
    """Whether the vocabulary lists the two words as names of one thing."""
    return not SENSES.get(_singular(word), frozenset()).isdisjoint(SENSES.get(other, ()))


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
    spelled = _spelling_likeness(short, long)
    if same_sense(short, long):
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
