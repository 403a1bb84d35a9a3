"""The user's labels, names and paths, made to stay text wherever they are shown."""

import html
import unicodedata

# Control and format characters, surrogates, and line and paragraph separators.
_INVISIBLE = {"Cc", "Cf", "Cs", "Zl", "Zp"}
# These format characters are part of ordinary words in Persian and the Indic scripts.
_JOINERS = "\u200c\u200d"


def terminal_text(value: object) -> str:
    """One line, with escape codes and other control characters spelled out, as in `\\x1b`."""
    text = str(value)
    if text.isprintable():
        return text
    return "".join(
        ascii(character)[1:-1]
        if unicodedata.category(character) in _INVISIBLE and character not in _JOINERS
        else character
        for character in text
    )


def html_text(value: object) -> str:
    """Text for HTML. Jupyter typesets whatever lies between two `$` of one text node."""
    text = html.escape(terminal_text(value))
    for opener in "$\\":
        text = text.replace(opener, f"<span>{opener}</span>")
    return text
