"""The comparisons of comparisons.yml, in the form that Splink takes."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

from dq_monitor.quality.duplicates.knowledge import known

# What comparisons.yml expects of duplicates weighs as much as so many pairs of the table's own.
PRIOR_PAIRS = 50


@dataclass(frozen=True)
class Level:
    """One way in which two values agree or differ."""

    name: str
    m: float
    when: str = "else"
    times: float | None = None
    u: float = 0.9
    says: str = ""


@dataclass(frozen=True)
class Comparison:
    field: str
    chance: float
    levels: tuple[Level, ...]
    unknown_if: str = "false"

    def for_splink(self) -> dict[str, Any]:
        is_null = f"{self.field}_l is null or {self.field}_r is null or ({self.unknown_if})"
        levels: list[dict[str, Any]] = [{"sql_condition": is_null, "is_null_level": True}]
        for level in self.levels:
            levels.append({"sql_condition": level.when, "m_probability": level.m, "u_probability": level.u})
            if level.times:
                levels[-1] |= {"u_probability": self.chance * level.times, "tf_adjustment_column": self.field}
        return {"output_column_name": self.field, "comparison_levels": levels}

    @property
    def by_number(self) -> dict[int, Level]:
        """The levels by the number that Splink gives them in the column gamma_<field>."""
        return dict(enumerate(reversed(self.levels)))

    def learned(self, duplicates: Mapping[int, float]) -> Self:
        """Takes how many pairs of duplicates there are at each level, by its number."""
        pairs = {n: duplicates.get(n, 0) + level.m * PRIOR_PAIRS for n, level in self.by_number.items()}
        levels = [replace(level, m=pairs[n] / sum(pairs.values())) for n, level in self.by_number.items()]
        return replace(self, levels=tuple(reversed(levels)))


def all_comparisons(others: Mapping[str, str]) -> list[Comparison]:
    """`others` has the column's name for each field of no known kind."""
    declared = {
        field: Comparison(field, **one | {"levels": tuple(Level(**level) for level in one["levels"])})
        for field, one in known("comparisons")["comparisons"].items()
    }
    other = declared.pop("other")
    for field, column in others.items():
        levels = (
            replace(one, when=one.when.replace("other", field), says=one.says.format(column=column))
            for one in other.levels
        )
        declared[field] = replace(other, field=field, levels=tuple(levels))
    return list(declared.values())
