"""How long work tells its progress: by a label and a total, and then by what is done."""

from collections.abc import Callable, Collection, Iterator
from contextlib import AbstractContextManager, nullcontext
from typing import TypeVar

Value = TypeVar("Value")
Progress = Callable[[str, int], AbstractContextManager[Callable[[int], None]]]


def unwatched(label: str, total: int) -> AbstractContextManager[Callable[[int], None]]:
    return nullcontext(lambda done: None)


def watched(progress: Progress, label: str, items: Collection[Value]) -> Iterator[Value]:
    with progress(label, len(items)) as advance:
        for item in items:
            yield item
            advance(1)
