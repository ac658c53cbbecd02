"""What `dq add`, profiles and causes share: counts of values, their shapes, and whether two counts differ."""

from collections.abc import Iterable
from math import log

from dq_monitor.warehouse import Dialect, Relation, Sql

# A value that fewer rows have would tell of a record, and not of a group.
LEAST_ROWS = 5
_LONGEST_SHAPE = 24
_VALUE_COUNTS = """
    select $groups, count(*) as n from (select * from $sample as drawn) as sampled
    unpivot (value for cell in ($cells))
    group by $groups"""


def value_counts(dialect: Dialect, sample: Relation, cells: Iterable[str], *by: str) -> Sql:
    """Returns a query for each `cell`, `value` and count `n` of some text columns. It leaves out NULL."""
    groups = [Sql(name) for name in (*by, "cell", "value")]
    return dialect.sql(_VALUE_COUNTS, groups=groups, sample=sample, cells=map(Sql, cells))


def shape_of(text: str, dialect: Dialect) -> Sql:
    """Returns SQL for a text's shape, in which Ab-12 is Aa-99. A long text has the empty shape."""
    shape = text
    for pattern, sign in (("[A-Z]", "A"), ("[0-9]", "9"), ("[^ -`{-~]", "a")):
        shape = dialect.replace_matches(shape, pattern, sign)
    template = "case when length($text) <= $most then $shape else '' end"
    return dialect.sql(template, text=Sql(text), most=_LONGEST_SHAPE, shape=shape)


def surprise(part: float, whole: float, other_part: float, other_whole: float) -> float:
    """Returns half the G statistic of two shares. Chance gives x or more about once in e**x times at most."""

    def fit(hits: float, tries: float) -> float:
        return sum(count * log(count / tries) for count in (hits, tries - hits) if count > 0)

    return fit(part, whole) + fit(other_part, other_whole) - fit(part + other_part, whole + other_whole)
