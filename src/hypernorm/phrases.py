"""Small pieces of the messages that users read."""

from collections.abc import Iterable


def nearest(word: str, choices: Iterable[str]) -> str | None:
    """The choice that `word` is most likely a misspelling of."""
    from difflib import get_close_matches

    by_folded = {choice.casefold(): choice for choice in choices}
    close = get_close_matches(word.casefold(), by_folded, n=1, cutoff=0.65)
    return by_folded[close[0]] if close else None


def suggestion(word: str, choices: Iterable[str]) -> str:
    """A "did you mean" sentence, or else the choices."""
    choices = list(choices)
    if close := nearest(word, choices):
        return f'Did you mean "{close}"?'
    quoted = ", ".join(f'"{choice}"' for choice in choices)
    return f"The choices are {quoted}." if choices else "There are none."


def counted(count: int, noun: str, plural: str | None = None) -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"
