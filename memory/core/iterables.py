"""Splits a long iterable into batches."""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import TypeVar

Item = TypeVar("Item")


def batches(items: Iterable[Item], size: int = 500) -> Iterator[list[Item]]:
    """Yield lists of up to `size` items. The default is few enough for one SQLite query."""
    rest = iter(items)
    while batch := list(islice(rest, size)):
        yield batch
