"""Which column of one table is which column of another, by names and by values."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from hypernorm.similarity.assignment import Pair, best_pairing
from hypernorm.similarity.contents import Contents, compare_contents, describe
from hypernorm.similarity.headers import UNLIKE, Headers, NameLikeness

_LEAST_SCORE = 0.3
# A text that names a column, how far it is trusted, and how the evidence cites it.
_Label = tuple[str, float, str]


@dataclass(frozen=True, slots=True)
class ColumnView:
    """What is known of a column. `values` is a sample, as text."""

    name: str
    values: Sequence[str] = ()
    description: str | None = None
    aliases: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class ColumnMatch:
    """Two columns, by name, that seem to hold the same thing. `score` is from 0 to 1."""

    source: str
    target: str
    score: float
    evidence: str


@dataclass(frozen=True, slots=True)
class Hint:
    """What a caller knows of a pair beyond names and values, such as that their units agree.

    `support` adds to the score, and `fit` scales it. Both are from 0 to 1.
    """

    support: float = 0.0
    fit: float = 1.0
    evidence: str = ""


def match_columns(
    sources: Sequence[ColumnView], targets: Sequence[ColumnView]
) -> list[ColumnMatch]:
    """Pair columns one to one, in the order of `sources`, and leave out those that fit nothing.

    >>> [m.target for m in match_columns([ColumnView("qty")], [ColumnView("quantity")])]
    ['quantity']
    """
    candidates = score_pairs(sources, targets)
    return [candidates[pair] for pair in choose_pairs(candidates)]


def score_pairs(
    sources: Sequence[ColumnView],
    targets: Sequence[ColumnView],
    hint: Callable[[int, int], Hint] = lambda source, target: Hint(),
) -> dict[Pair, ColumnMatch]:
    """Every plausible pair, by the positions of its source and its target."""
    headers = Headers(_texts(sources), _texts(targets))
    described = [(_labels(target), describe(target.values)) for target in targets]
    found = {}
    for row, source in enumerate(sources):
        labels, contents = _labels(source), describe(source.values)
        for column, (their_labels, their_contents) in enumerate(described):
            if not (known := hint(row, column)).fit:
                continue
            named = _compare_names(headers, labels, their_labels)
            score, reasons = _weigh(named, contents, their_contents)
            score = known.fit * (1 - (1 - score) * (1 - known.support))
            if score >= _LEAST_SCORE:
                evidence = "; ".join(filter(None, (*reasons, known.evidence)))
                found[row, column] = ColumnMatch(source.name, targets[column].name, score, evidence)
    return found


def choose_pairs(candidates: Mapping[Pair, ColumnMatch]) -> list[Pair]:
    # Squares, so that one sure match is never given up for two doubtful ones.
    return best_pairing({pair: match.score**2 for pair, match in candidates.items()})


def _texts(columns: Sequence[ColumnView]) -> list[str]:
    return [text for column in columns for text, _, _ in _labels(column)]


def _labels(column: ColumnView) -> list[_Label]:
    labels = [(column.name, 1.0, "")]
    labels += [(alias, 0.98, f" (also called {alias})") for alias in column.aliases]
    labels += [(column.description or "", 0.9, " (in the description)")]
    return [label for label in labels if label[0]]


def _compare_names(headers: Headers, ones: list[_Label], others: list[_Label]) -> NameLikeness:
    best = UNLIKE
    for own, own_weight, _ in ones:
        for their, weight, where in others:
            likeness = headers.compare(own, their)
            if (score := likeness.score * own_weight * weight) > best.score:
                best = NameLikeness(score, likeness.evidence + where)
    return best


def _weigh(
    named: NameLikeness, one: Contents | None, other: Contents | None
) -> tuple[float, list[str]]:
    if one is None or other is None:
        return named.score, [named.evidence]
    valued = compare_contents(one, other)
    by_name = named.score * (0.5 + 0.5 * valued.fit)
    score = 1 - (1 - 0.95 * by_name) * (1 - 0.85 * valued.support)
    reasons = [named.evidence] * (named.score > 0.15) + [valued.evidence] * (valued.support > 0.2)
    return score, reasons
