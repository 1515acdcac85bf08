"""Helpers for iterables that the standard library lacks."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import TypeVar

Item = TypeVar("Item")


def batches(items: Iterable[Item], size: int = 500) -> Iterator[list[Item]]:
    """Yield lists of up to `size` items. The default is few enough for one SQLite query."""
    rest = iter(items)
    while batch := list(islice(rest, size)):
        yield batch


def common_start(one: Sequence[Item], other: Sequence[Item]) -> int:
    """Return how many leading items two sequences share."""
    differing = (at for at, (a, b) in enumerate(zip(one, other, strict=False)) if a != b)
    return next(differing, min(len(one), len(other)))
