"""One layout for every report: a title, named facts, a table and a note."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from textwrap import fill

from .escape import html_text, terminal_text

TEXT_WIDTH = 96
_CELL = "text-align:{};padding:0.2em 0.7em;line-height:1.5"


@dataclass(frozen=True)
class Card:
    """All text is escaped as it is rendered. The first `words` columns are set to the left."""

    title: str
    facts: Sequence[tuple[str, str]] = ()
    header: Sequence[str] = ()
    rows: Sequence[Sequence[str]] = ()
    words: int = 0
    note: str = ""

    def text(self) -> str:
        lines = [terminal_text(self.title), *_aligned(self.facts, words=2)]
        if self.rows:
            lines += [""] * bool(self.facts) + _aligned([self.header, *self.rows], self.words)
        if self.note:
            lines.append(fill(terminal_text(self.note), TEXT_WIDTH))
        return "\n".join(lines)

    def html(self) -> str:
        parts = [f"<p><strong>{html_text(self.title)}</strong></p>"]
        if self.facts:
            rows = (
                f"<tr>{_cells('th', [name], 1)}{_cells('td', [value], 1)}</tr>"
                for name, value in self.facts
            )
            parts.append(_table(f"<tbody>{''.join(rows)}</tbody>"))
        if self.rows:
            head = f"<thead><tr>{_cells('th', self.header, self.words)}</tr></thead>"
            body = "".join(f"<tr>{_cells('td', row, self.words)}</tr>" for row in self.rows)
            parts.append(_table(f"{head}<tbody>{body}</tbody>"))
        if self.note:
            parts.append(f"<p>{html_text(self.note)}</p>")
        return f"<div>{''.join(parts)}</div>"


class Displayed(ABC):
    """A result that shows its card, as text in a terminal and as HTML in a notebook."""

    @abstractmethod
    def _card(self) -> Card: ...

    def __repr__(self) -> str:
        return self._card().text()

    def _repr_html_(self) -> str:
        return self._card().html()


def _aligned(rows: Sequence[Sequence[str]], words: int) -> list[str]:
    cells = [[terminal_text(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    lines = (
        "  ".join(
            cell.ljust(widths[column]) if column < words else cell.rjust(widths[column])
            for column, cell in enumerate(row)
        )
        for row in cells
    )
    return [f"  {line}".rstrip() for line in lines]


def _cells(tag: str, cells: Sequence[str], words: int) -> str:
    return "".join(
        f'<{tag} style="{_CELL.format("left" if column < words else "right")}">'
        f"{html_text(cell)}</{tag}>"
        for column, cell in enumerate(cells)
    )


def _table(content: str) -> str:
    return f'<table style="margin-left:0">{content}</table>'
