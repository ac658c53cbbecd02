"""The lists that values are matched against, and what people have decided of single values."""

from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from dq_monitor.common.errors import ConfigError, suggest
from dq_monitor.project.seeds import read_rows, read_seed

if TYPE_CHECKING:
    from dq_monitor.cleaning.matching import Matcher

COUNTRIES = "countries"


@dataclass(frozen=True)
class Verdict:
    # matched, review or overridden.
    verdict: str
    matched_to: str | None
    candidate: str | None
    confidence: float


class Reference:
    """`countries`, or a seed whose first column is the key and whose other columns are its spellings."""

    def __init__(self, name: str, project_dir: Path | None) -> None:
        self.matcher = _matcher(name, project_dir)
        self._overrides: dict[str, str] = {}
        required = ["reference", "value", "match"]
        for number, row in (
            read_seed(project_dir, "match_overrides", required) if project_dir else {}
        ).items():
            if row["reference"].strip().lower() == name.lower():
                self._add_override(
                    f"seeds/match_overrides.csv, row {number}", row["value"], row["match"].strip()
                )

    def judge(self, value: str) -> Verdict:
        if (key := self._overrides.get(_folded(value))) is not None:
            return Verdict("overridden", key or None, key or None, 1.0)
        found = self.matcher.match(value)
        return Verdict("matched" if found.key else "review", found.key, found.candidate, found.confidence)

    def _add_override(self, place: str, value: str, key: str) -> None:
        if key and key not in self.matcher.keys:
            raise ConfigError(f"{place}: '{key}' is not a key of that reference. Write it just as that does.")
        if self._overrides.setdefault(_folded(value), key) != key:
            raise ConfigError(f"{place}: an earlier row gives that value another match. Remove one.")


def _matcher(name: str, project_dir: Path | None) -> "Matcher":
    # Its libraries take a while to import.
    from dq_monitor.cleaning.matching import Matcher, country_matcher

    if name.lower() == COUNTRIES:
        return country_matcher()
    seeds = {path.stem: path for path in (project_dir / "seeds").rglob("*.csv")} if project_dir else {}
    if name not in seeds:
        raise ConfigError(f"There is no reference or seed '{name}'. {suggest(name, [COUNTRIES, *seeds])}")
    spellings: dict[str, list[str]] = defaultdict(list)
    for row in read_rows(seeds[name], f"seeds/{seeds[name].name}").values():
        key, *names = (cell.strip() for cell in row.values())
        if key:
            spellings[key] += filter(None, names)
    return Matcher(spellings)


def _folded(value: str) -> str:
    return " ".join(value.casefold().split())
