"""Runs pieces of work that do not depend on each other side by side, as far as the warehouse allows."""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

from dq_monitor.common.progress import track
from dq_monitor.warehouse.base import Warehouse

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")


def side_by_side(
    warehouse: Warehouse, work: Callable[[_Item], _Result], items: Iterable[_Item], activity: str = ""
) -> list[_Result]:
    """Returns the result of each item, in their order. After an error, only the work that has begun ends.

    Work that names its `activity` shows its progress.
    """
    items, pool = list(items), ThreadPoolExecutor(warehouse.threads)
    try:
        results = map(work, items) if warehouse.threads == 1 else pool.map(work, items)
        return list(track(results, activity, len(items)) if activity else results)
    finally:
        pool.shutdown(cancel_futures=True)


def together(warehouse: Warehouse, *calls: Callable[[], object]) -> list[Any]:
    """Does the same for different pieces of work, and returns what each call returns."""
    return side_by_side(warehouse, lambda call: call(), calls)
