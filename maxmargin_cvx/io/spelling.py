"""The ways in which people write numbers, missing values, names and categories."""

import re
import unicodedata

MISSING = ("", "?", "na", "n/a", "#n/a", "nan", "null", "<na>")
# The same in the cases that programs write, for Arrow's quick, exact comparison.
MISSING_AS_WRITTEN = sorted({"NaN", *MISSING, *map(str.upper, MISSING)})
# Among words these can be categories. Among numbers they stand for a missing one.
NO_NUMBER = ("-", "--", "–", "—", ".", "none")
GROUP_MARKS = " '’\u00a0\u202f"

# The patterns mean the same to Python and to Arrow.
AMBIGUOUS = r"^[+-]?[1-9]\d{0,2}[.,]\d{3}$"


def number_pattern(decimal: str) -> str:
    """Numbers with this decimal mark, plain or with their digits in groups of three."""
    marks = GROUP_MARKS + other_mark(decimal)
    plain = rf"(\d+([{decimal}]\d*)?|[{decimal}]\d+)([eE][+-]?\d+)?"
    grouped = rf"[1-9]\d{{0,2}}([{marks}]\d{{3}})+([{decimal}]\d*)?"
    return rf"^[+−-]?({plain}|{grouped}|(?i:inf|infinity))$"


def other_mark(decimal: str) -> str:
    return "," if decimal == "." else "."


ANY_NUMBER = f"{number_pattern('.')}|{number_pattern(',')}"
_NUMBER = re.compile(ANY_NUMBER)


def is_number(cell: str) -> bool:
    return _NUMBER.match(cell) is not None


def is_word(cell: str) -> bool:
    return not is_number(cell) and cell.lower() not in MISSING + NO_NUMBER


def name_key(name: str) -> str:
    """The same for "Max HR", "max_hr" and "MaxHR"."""
    return re.sub(r"[\s_]+", "", unicodedata.normalize("NFKC", name).casefold())


def category_key(value: str) -> str:
    """The same for "Yes", " yes" and "yes.", and for "1", "+1" and "1.0"."""
    text = " ".join(unicodedata.normalize("NFKC", value).casefold().replace("\0", "").split())
    if whole := re.fullmatch(r"\+?(-?\d+)(\.0*)?", text):
        return whole[1]
    return text.rstrip(".") or text
