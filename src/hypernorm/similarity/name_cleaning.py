"""Takes out of a name what does not tell one company from another."""

import polars as pl

# Letters that Unicode does not decompose into a base letter and an accent.
_LETTERS = {
    **{"ß": "ss", "æ": "ae", "œ": "oe", "ø": "o", "ł": "l", "đ": "d", "ð": "d", "þ": "th"},
    **{"ı": "i", "&": " and ", "'": "", "’": "", "`": ""},
}

# In plain text. Forms that are also everyday words or initials ("as", "at", "sc") are left out.
_LEGAL_FORMS = (
    "inc|incorporated|corp|corporation|co|company|cos|companies|ltd|limited|llc|llp|lllp|lp|plc"
    "|pllc|public limited|limited liability|limited partnership|pty|pte|pvt|private limited"
    "|gmbh|mbh|ag|kg|kgaa|ohg|gbr|ug|ev|se|aktiengesellschaft|sa|sas|sarl|sasu|eurl|snc|cie"
    "|spa|srl|sl|slu|sab|sapi|de cv|de rl|ltda|lda|nv|bv|bvba|vof|ab|publ|asa|a s|aps|oy|oyj"
    "|sp z oo|sp z o o|sro|doo|kft|zrt|nyrt|ooo|oao|zao|pao|jsc|ojsc|pjsc|cjsc|kk|sdn|bhd|berhad"
    "|tbk|pcl|ооо|оао|зао|пао"
)
_LEADING_FORMS = "the|ooo|oao|zao|pao|jsc|ojsc|pjsc|cjsc|ооо|оао|зао|пао"


def plain_text(text: pl.Expr) -> pl.Expr:
    """Lower-case words with single spaces, and no accents or punctuation. Null if none."""
    return (
        text.str.replace_all("[™®©]", "")
        .str.normalize("NFKD")
        .str.to_lowercase()
        .str.replace_all(r"[\u0300-\u036f]", "")
        .str.replace_many(_LETTERS)
        # Dotted initials are one word: "s.p.a." is "spa".
        .str.replace_all(r"\b([a-z])\.([a-z])\.([a-z])\.([a-z])\b", "$1$2$3$4")
        .str.replace_all(r"\b([a-z])\.([a-z])\.([a-z])\b", "$1$2$3")
        .str.replace_all(r"\b([a-z])\.([a-z])\b", "$1$2")
        .str.replace_all(r"[^\p{L}\p{N}\p{M}]+", " ")
        .str.replace_all(r"([a-z])([0-9])", "$1 $2")
        .str.strip_chars()
        .replace("", None)
    )


def without_legal_form(plain: pl.Expr) -> pl.Expr:
    """A plain name without "the", "gmbh and co kg" and the like. One word always stays."""
    return plain.str.replace(f"^(?:{_LEADING_FORMS}) ", "").str.replace(
        f"(?:(?: and)? (?:{_LEGAL_FORMS}|the))+$", ""
    )


def name_key(core: pl.Expr) -> pl.Expr:
    """Equal for "wal mart" and "walmart", but not for "plant 1 2" and "plant 12"."""
    return core.str.replace_all(r"([0-9]) ([0-9])", "$1-$2").str.replace_all(" ", "", literal=True)


def serial_marks(core: pl.Expr) -> pl.Expr:
    """The numbers in a name, as one text, or null: they tell "Plant 1" from "Plant 2"."""
    numbers = core.str.extract_all(r"[0-9]+").list.eval(pl.element().str.strip_chars_start("0"))
    return pl.when(numbers.list.len() > 0).then(numbers.list.sort().list.join(" "))
