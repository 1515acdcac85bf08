"""Defines the callback through which long work reports its progress.

A `Progress` is called with a label and a total. It yields a function to call with each amount done.
"""

from collections.abc import Callable, Collection, Iterator
from contextlib import AbstractContextManager, nullcontext
from typing import TypeVar

Value = TypeVar("Value")
Progress = Callable[[str, int], AbstractContextManager[Callable[[int], None]]]


def unwatched(label: str, total: int) -> AbstractContextManager[Callable[[int], None]]:
    """Report progress to nobody."""
    return nullcontext(lambda done: None)


def watched(progress: Progress, label: str, items: Collection[Value]) -> Iterator[Value]:
    """Yield the items, reporting one step of progress for each."""
    with progress(label, len(items)) as advance:
        for item in items:
            yield item
            advance(1)
