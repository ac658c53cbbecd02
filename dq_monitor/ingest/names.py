"""Columns' names. Letter case tells no two apart."""

from collections.abc import Iterable


def column_name(header_cell: str, position: int) -> str:
    """On one line, with plain spaces. An unnamed column is called after its place."""
    return " ".join(header_cell.replace("\ufeff", "").replace("\0", "").split()) or f"column_{position + 1}"


def distinct_names(names: Iterable[str]) -> list[str]:
    """Numbers each repeat, without taking a name that occurs elsewhere."""
    wanted = list(names)
    reserved = {name.lower() for name in wanted}
    given: dict[str, str] = {}
    for name in wanted:
        candidate, number = name, 1
        while candidate.lower() in given or (number > 1 and candidate.lower() in reserved):
            number += 1
            candidate = f"{name}_{number}"
        given[candidate.lower()] = candidate
    return list(given.values())
