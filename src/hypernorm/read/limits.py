"""The limits that JSON and XML share. A value costs about 100 bytes while its record is parsed."""

DEEPEST = 100
MOST_VALUES = 1_000_000

TOO_DEEP = f"is nested over {DEEPEST} levels deep. Ask for a flatter file."
