"""Which column of one table is which column of another, by names and by values."""

from collections.abc import Sequence
from dataclasses import dataclass

from hypernorm.similarity.assignment import Pair, best_pairing
from hypernorm.similarity.contents import Contents, compare_contents, describe
from hypernorm.similarity.headers import UNLIKE, Headers, NameLikeness, is_placeholder

_LEAST_SCORE = 0.3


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


def match_columns(
    sources: Sequence[ColumnView], targets: Sequence[ColumnView]
) -> list[ColumnMatch]:
    """Pair columns one to one, in the order of `sources`, and leave out those that fit nothing.

    >>> [m.target for m in match_columns([ColumnView("qty")], [ColumnView("quantity")])]
    ['quantity']
    """
    candidates = _candidates(sources, targets)
    # Squares, so that one sure match is never given up for two doubtful ones.
    gains = {pair: match.score**2 for pair, match in candidates.items()}
    return [candidates[pair] for pair in best_pairing(gains)]


def _candidates(
    sources: Sequence[ColumnView], targets: Sequence[ColumnView]
) -> dict[Pair, ColumnMatch]:
    headers = Headers(_texts(sources), _texts(targets))
    target_contents = [describe(target.values) for target in targets]
    found = {}
    for row, source in enumerate(sources):
        contents = describe(source.values)
        for column, target in enumerate(targets):
            named = _compare_names(headers, source, target)
            score, evidence = _weigh(named, contents, target_contents[column])
            if score >= _LEAST_SCORE:
                found[row, column] = ColumnMatch(source.name, target.name, score, evidence)
    return found


def _texts(columns: Sequence[ColumnView]) -> list[str]:
    return [text for c in columns for text in (c.name, *c.aliases, c.description or "") if text]


def _compare_names(headers: Headers, source: ColumnView, target: ColumnView) -> NameLikeness:
    best = UNLIKE
    for own, own_weight, _ in _labels(source):
        for their, weight, where in _labels(target):
            likeness = headers.compare(own, their)
            if (score := likeness.score * own_weight * weight) > best.score:
                best = NameLikeness(score, likeness.evidence + where)
    return best


def _labels(column: ColumnView) -> list[tuple[str, float, str]]:
    """Each text that names a column, with how far it is trusted and how evidence cites it."""
    labels = [(column.name, 1.0, "")]
    labels += [(alias, 0.98, f" (known alias {alias})") for alias in column.aliases]
    labels += [(column.description or "", 0.9, " (in the description)")]
    return [label for label in labels if not is_placeholder(label[0])]


def _weigh(named: NameLikeness, one: Contents | None, other: Contents | None) -> tuple[float, str]:
    if one is None or other is None:
        return named.score, named.evidence
    valued = compare_contents(one, other)
    by_name = named.score * (0.5 + 0.5 * valued.fit)
    score = 1 - (1 - 0.95 * by_name) * (1 - 0.85 * valued.support)
    evidence = [named.evidence] * (named.score > 0.15) + [valued.evidence] * (valued.support > 0.2)
    return score, "; ".join(evidence)
