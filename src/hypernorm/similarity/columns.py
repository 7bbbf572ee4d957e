"""Which column of one table is which column of another, by names and by values."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from hypernorm.similarity.assignment import Pair, best_pairing
from hypernorm.similarity.contents import Contents, compare_contents, describe
from hypernorm.similarity.headers import UNLIKE, Headers, NameLikeness

_LEAST_SCORE = 0.3
_FAINT = 0.15
# Enough for a match, but only just.
_LONE_FORM = 0.32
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
    own = [describe(source.values) for source in sources]
    lone_forms = _lone_forms(own) & _lone_forms([contents for _, contents in described])
    found = {}
    for row, (source, contents) in enumerate(zip(sources, own, strict=True)):
        labels = _labels(source)
        for column, (their_labels, their_contents) in enumerate(described):
            if not (known := hint(row, column)).fit:
                continue
            named = _compare_names(headers, labels, their_labels)
            are_named = headers.are_telling(source.name, targets[column].name)
            score, reasons = _weigh(named, contents, their_contents, are_named)
            if contents and their_contents and contents.form == their_contents.form in lone_forms:
                score = 1 - (1 - score) * (1 - _LONE_FORM)
                reasons.append(f"each is its table's only column of {contents.form}")
            score = known.fit * (1 - (1 - score) * (1 - known.support))
            if score >= _LEAST_SCORE:
                evidence = "; ".join(filter(None, (*reasons, known.evidence)))
                found[row, column] = ColumnMatch(source.name, targets[column].name, score, evidence)
    return found


def choose_pairs(candidates: Mapping[Pair, ColumnMatch]) -> list[Pair]:
    # Squares, so that one sure match is never given up for two doubtful ones.
    return best_pairing({pair: match.score**2 for pair, match in candidates.items()})


def _lone_forms(table: Sequence[Contents | None]) -> set[str]:
    counts = Counter(contents.form for contents in table if contents)
    return {form for form, count in counts.items() if form and count == 1}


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
    named: NameLikeness, one: Contents | None, other: Contents | None, are_named: bool
) -> tuple[float, list[str]]:
    if one is None or other is None:
        return named.score, [named.evidence]
    valued = compare_contents(one, other)
    support = valued.support
    if one.sort == "number" and are_named and named.score < _FAINT:
        support *= 0.55  # unrelated quantities often have the same range
    by_name = named.score * (0.5 + 0.5 * valued.fit)
    score = 1 - (1 - 0.95 * by_name) * (1 - 0.85 * support)
    reasons = [named.evidence] * (named.score >= _FAINT) + [valued.evidence] * (
        valued.support > 0.2
    )
    return score, reasons
