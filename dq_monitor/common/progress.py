"""How long work says how far it has come, without knowing who listens."""

from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from threading import Lock
from typing import TypeVar

T = TypeVar("T")


@dataclass(eq=False)
class Count:
    """How many pieces of an activity are done. Any thread may advance it."""

    activity: str
    total: int
    done: int = 0
    _lock: Lock = field(default_factory=Lock)

    def advance(self) -> None:
        with self._lock:
            self.done += 1


_open_counts: ContextVar[list[Count]] = ContextVar("open_counts")


@contextmanager
def watched(counts: list[Count]) -> Iterator[None]:
    """Keeps the counts that this thread has open in a list, the outermost first."""
    token = _open_counts.set(counts)
    try:
        yield
    finally:
        _open_counts.reset(token)


@contextmanager
def counting(activity: str, total: int) -> Iterator[Count]:
    counts = _open_counts.get([])
    counts.append(count := Count(activity, total))
    try:
        yield count
    finally:
        counts.remove(count)


def track(items: Iterable[T], activity: str, total: int | None = None) -> Iterator[T]:
    """Yields the items. Each is done when the next is asked for. Only an iterator needs its `total`."""
    with counting(activity, len(items) if isinstance(items, Collection) else total or 0) as count:
        for item in items:
            yield item
            count.advance()
