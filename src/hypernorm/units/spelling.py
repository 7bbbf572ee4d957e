"""Removes the differences in typography that never change what a unit token means."""

import re
import unicodedata

# Mapped before NFKC, which would turn the ordinal in "ºC" into the letter o.
_DEGREE_LOOKALIKES = str.maketrans("º˚", "°°")
_OPERATORS = str.maketrans({"−": "-", "–": "-", "⁄": "/", "∕": "/", "μ": "u"})


def tidy(token: str) -> str:
    """Words joined by one space, `/` for "per", exponents as bare digits. Case is kept.

    >>> tidy("Sq. Ft. per  hour"), tidy("W·m⁻²")
    ('Sq Ft/hour', 'W m-2')
    """
    text = unicodedata.normalize("NFKC", token.translate(_DEGREE_LOOKALIKES))
    text = text.translate(_OPERATORS)
    text = re.sub(r"(?<=[^\W\d])(?:\^|\*\*)(?=-?\d)", "", text)
    # A bracket that holds a slash changes the order of division. It stays, and matches no unit.
    text = re.sub(r"\(((?:(?![ _]per[ _])[^()/])*)\)", r" \1 ", text, flags=re.IGNORECASE)
    text = " ".join(re.sub(r"[_.·⋅*]|(?<=\w)-(?=[^\W\d])", " ", text).split())
    return re.sub(r" ?/ ?|(?:^| )per (?!cent$|mille$)", "/", text, flags=re.IGNORECASE)
