"""Tests of a table's columns and their types."""

from collections.abc import Iterable

from dq_monitor.common.errors import RunError
from dq_monitor.quality.rules.known.rows import other_table
from dq_monitor.quality.rules.shapes import SchemaCheck, Shape
from dq_monitor.quality.rules.subject import NeedsDbt, Subject


def column_exists(
    table: Subject, column_name: str, column_index: int | None = None, transform: str = "upper"
) -> Shape:
    if not isinstance(column_index, int | None):
        raise RunError(f"column_index must be a whole number, not {column_index}.")
    [wanted], actual = _folded([column_name], transform), _folded(table.types, transform)
    if wanted not in actual:
        return SchemaCheck((f"{wanted} is missing",))
    place = actual.index(wanted) + 1
    return SchemaCheck(
        (f"{wanted} is column {place}",) if column_index and place != max(column_index, 1) else ()
    )


def column_set(table: Subject, column_list: list[str], transform: str = "upper") -> Shape:
    listed, actual = _folded(column_list, transform), _folded(table.types, transform)
    return SchemaCheck(
        (*_missing(listed, actual), *(f"{name} is not listed" for name in actual if name not in listed))
    )


def contains_columns(table: Subject, column_list: list[str], transform: str = "upper") -> Shape:
    return SchemaCheck(_missing(_folded(column_list, transform), _folded(table.types, transform)))


def lacks_columns(table: Subject, column_list: list[str], transform: str = "upper") -> Shape:
    actual = _folded(table.types, transform)
    return SchemaCheck(
        tuple(f"{name} is there" for name in _folded(column_list, transform) if name in actual)
    )


def column_order(table: Subject, column_list: list[str], transform: str = "upper") -> Shape:
    listed, actual = (
        set(enumerate(_folded(names, transform), start=1)) for names in (column_list, table.types)
    )
    findings = [(n, f"column {n} should be {name}") for n, name in listed - actual]
    findings += [(n, f"column {n} is {name}") for n, name in actual - listed]
    return SchemaCheck(tuple(text for _, text in sorted(findings)))


def column_count_between(table: Subject, min_value: int | None = None, max_value: int | None = None) -> Shape:
    if min_value is None and max_value is None:
        raise RunError("The test needs a min_value, a max_value or both.")
    if not all(isinstance(bound, int | None) for bound in (min_value, max_value)):
        raise NeedsDbt("a bound that is not a whole number")
    count = len(table.types)
    return SchemaCheck(
        () if (min_value or 0) <= count <= (max_value or count) else (f"there are {count} columns",)
    )


def column_count_equals(table: Subject, value: int) -> Shape:
    return column_count_between(table, value, value or -1)


def column_count_equals_other(table: Subject, compare_model: object) -> Shape:
    return column_count_equals(table, len(other_table(compare_model, "compare_model").types))


def of_type(table: Subject, column_name: str, column_type: str) -> Shape:
    return in_type_list(table, column_name, [column_type])


def in_type_list(table: Subject, column_name: str, column_type_list: list[str]) -> Shape:
    name = table.find(str(column_name).strip('"`'))
    if not name:
        raise RunError(f"{table.relation} has no column {column_name}.")
    actual = table.types[name].upper()
    return SchemaCheck(() if actual in _folded(column_type_list, "upper") else (f"{name} is {actual}",))


def _missing(listed: list[str], actual: list[str]) -> tuple[str, ...]:
    return tuple(f"{name} is missing" for name in listed if name not in actual)


def _folded(names: Iterable[object], transform: str) -> list[str]:
    if isinstance(names, str) or not isinstance(names, Iterable):
        raise RunError(f"Expected a list, as in [a, b], not {names}.")
    if transform not in ("upper", "lower"):
        raise NeedsDbt(f"the transform '{transform}'")
    return [str(name).upper() if transform == "upper" else str(name).lower() for name in names]
