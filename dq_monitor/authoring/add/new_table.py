"""A table that `dq add` declares, and what is to be said about it."""

from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from more_itertools import map_reduce

from dq_monitor.authoring.add.loaders import loader_columns
from dq_monitor.authoring.add.pack_rules import PackTable
from dq_monitor.authoring.add.packs import Pack, PackField
from dq_monitor.authoring.add.profile import Column, Profile
from dq_monitor.common.errors import listed
from dq_monitor.warehouse import Relation


class NewRule(NamedTuple):
    # Its column's name in the view. A rule about several has none.
    column: str | None
    test: str
    definition: dict[str, Any]
    evidence: str
    # How many of the rows that were looked at would fail. A pack's rule is not tried.
    failing: int | None = None

    @property
    def is_enabled(self) -> bool:
        return bool(self.definition.get("config", {}).get("enabled", True))

    def under_table(self) -> dict[str, Any]:
        """Returns its YAML for a table's own list of tests, where it names its column."""
        arguments = ({"column_name": self.column} if self.column else {}) | self.definition.get(
            "arguments", {}
        )
        labels = {key: self.definition[key] for key in ("name", "description") if key in self.definition}
        return {self.test: labels | {"arguments": None} | self.definition | {"arguments": arguments}}


@dataclass
class NewTable:
    domain: str
    name: str
    # Its name in the warehouse.
    identifier: str
    yaml_path: Path
    profile: Profile
    pack: Pack | None
    # Where it lies, if it is in the warehouse already and no file is loaded into it.
    relation: Relation | None
    # The paths of its silver and gold models, if it is to be standardized.
    layer_paths: dict[str, Path]
    # Its view's `meta.dq`, if a pack gives that.
    declarations: dict[str, Any] = field(default_factory=dict)
    rules: list[NewRule] = field(default_factory=list)
    # The names of its pack's rules that do not fit, by the reason.
    left_out: dict[str, list[str]] = field(default_factory=dict)

    @property
    def view(self) -> str:
        return self.yaml_path.stem

    @cached_property
    def named_columns(self) -> list[Column]:
        """The columns that its view names. It passes on the others as they are, and does not miss one."""
        return [column for column in self.profile.columns if column.alias]

    def field_of(self, column: Column) -> PackField | None:
        """Returns the pack's field for a column, unless its values can be read in two ways."""
        return self.pack.fields.get(column.alias) if self.pack and not column.is_ambiguous else None

    @cached_property
    def read_from_text(self) -> dict[str, tuple[Column, str]]:
        """The dates and numbers that the view reads from text, by the name under which it also keeps that."""
        texts = [column for column in self.named_columns if self.relation and not column.native_type]
        kinds = {c: kind.name for c in texts if (field := self.field_of(c)) and (kind := field.kind())}
        lists = {"date": "dates", "decimal": "numbers", "bigint": "numbers"}
        return {f"{c.alias}_as_stored": (c, lists[kind]) for c, kind in kinds.items() if kind in lists}

    @cached_property
    def as_pack_table(self) -> PackTable | None:
        profile, columns = self.profile, [c for c in self.named_columns if not c.is_ambiguous]
        # A warehouse table's first rows are no fair sample.
        unused = {
            column.alias for column in columns if profile.rows and not self.relation and not column.filled
        }
        fields, ambiguous = {c.alias for c in columns}, {c.alias for c in profile.columns if c.is_ambiguous}
        return PackTable(self.pack, self.view, fields, unused, ambiguous) if self.pack else None

    def findings(self) -> list[list[str]]:
        """Returns the rows to print: what each is about, what was found, and the evidence."""
        profile, options = self.profile, self.profile.options
        settings = [
            (key, value) for key, value in options.settings.items() if key != "path" and not self.relation
        ]
        rows = [
            ["file", f"{key}: {value!r}", options.evidence.get(key, "as you stated")]
            for key, value in settings
        ]
        if self.pack:
            evidence = f"{len(self.named_columns)} of its fields; if not, give --pack none"
            rows.append(["table", self.pack.name, evidence])
        if profile.key:
            rows.append([", ".join(column.name for column in profile.key), "key", profile.key_evidence])
        if loaders := [column.name for column in loader_columns(profile).values()]:
            rows.append(
                [listed(loaders, 4), "a loader's", "no rules, and what it marks as deleted is left out"]
            )
        for column in self.named_columns if not self.relation else []:
            counts = {f"{value} means empty": times for value, times in column.placeholders.items()}
            if column.kind:
                rows.append([column.name, str(column.kind), column.kind_evidence])
            if column.sensitivity:
                counts = {"placeholders, for you to list in empty_values": sum(counts.values())}
            rows += (
                [column.name, found, f"in {n:,} of {profile.sampled_rows:,} rows"]
                for found, n in counts.items()
                if n
            )
        sensitive = map_reduce(profile.columns, lambda column: column.sensitivity, lambda column: column.name)
        return rows + [[listed(names, 6), "sensitive", why] for why, names in sensitive.items() if why]
