"""A read-only mapping that, unlike a mapping proxy, can be pickled."""

from collections.abc import Iterator, Mapping
from functools import partial
from typing import Any

from .arrays import read_only


class Frozen(Mapping[str, Any]):
    """A value given as a `partial` is computed when it is first read.

    That spares a path of many solutions the memory of vectors that nobody looks at.
    """

    def __init__(self, items: Mapping[str, Any]) -> None:
        self._items = dict(items)

    def __getitem__(self, key: str) -> Any:
        if isinstance(value := self._items[key], partial):
            value = self._items[key] = value()
        return read_only(value)

    def __iter__(self) -> Iterator[str]:
        return iter(self._items)

    def __len__(self) -> int:
        return len(self._items)

    def __repr__(self) -> str:
        return repr(dict(self))
