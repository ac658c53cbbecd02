"""Writes the staging view and the YAML that declare an added file."""

from dataclasses import dataclass
from itertools import groupby
from math import inf
from pathlib import Path

import yaml
from jinja2 import Environment, PackageLoader, StrictUndefined

from dq_monitor.authoring.add.names import column_sql, escape_jinja, needs_quotes
from dq_monitor.authoring.add.profile import Column, Profile
from dq_monitor.authoring.add.read_options import ReadOptions
from dq_monitor.authoring.add.rules import SuggestedRule

_JINJA = Environment(
    loader=PackageLoader(__package__, ""), undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
)
_JINJA.filters |= {"escape_jinja": escape_jinja, "needs_quotes": needs_quotes}
_JINJA.filters["yaml"] = lambda value: yaml.safe_dump([value], allow_unicode=True, width=inf)[2:-1]


@dataclass(frozen=True)
class NewTable:
    """A table that `dq add` declares."""

    domain: str
    name: str
    # Its name in the warehouse.
    identifier: str
    yaml_path: Path
    profile: Profile
    # The paths of its silver and gold models, if it is to be standardized.
    layer_paths: dict[str, Path]

    @property
    def view(self) -> str:
        return self.yaml_path.stem

    @property
    def columns(self) -> list[Column]:
        return self.profile.columns

    @property
    def options(self) -> ReadOptions:
        return self.profile.options

    def rule_name(self, rule: SuggestedRule) -> str:
        return f"{self.identifier}{f'_{rule.column.alias}' if rule.column else ''}_{rule.claim}"

    def findings(self) -> list[list[str]]:
        """Returns the rows to print: what each is about, what was found, and the evidence."""
        profile, evidence = self.profile, self.options.evidence
        settings = [(key, value) for key, value in self.options.settings.items() if key != "path"]
        rows = [["file", f"{key}: {value!r}", evidence.get(key, "as you stated")] for key, value in settings]
        if profile.key:
            rows.append([", ".join(column.name for column in profile.key), "key", profile.key_evidence])
        for column in profile.columns:
            counts = {f"{value} means empty": times for value, times in column.placeholders.items()}
            if column.kind:
                rows.append([column.name, str(column.kind), column.kind_evidence])
            if column.sensitivity:
                rows.append([column.name, "sensitive", column.sensitivity])
                counts = {"placeholders, for you to list in empty_values": sum(counts.values())}
            sample = f"{profile.sampled_rows:,} rows"
            rows += ([column.name, found, f"in {n:,} of {sample}"] for found, n in counts.items() if n)
        return rows

    def write(self, rules: list[SuggestedRule]) -> None:
        """Writes the view and its YAML, and the silver and gold models unless they exist."""
        outputs = ",\n".join(
            f"    {column_sql(c.name)}" + ("" if c.name == c.alias else f" as {column_sql(c.alias)}")
            for c in self.columns
        )
        sql = f"select\n{outputs}\nfrom {{{{ source('{self.domain}', '{self.name}') }}}}\n"
        files = {self.yaml_path.with_suffix(".sql"): sql, self.yaml_path: self._yaml(rules)}
        source = self.view
        for layer, path in self.layer_paths.items():
            if not path.exists():
                files[path] = f"{{{{ dq_{layer}(ref('{source}')) }}}}\n"
            source = path.stem
        for path, text in files.items():
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text, encoding="utf-8")

    def _yaml(self, rules: list[SuggestedRule]) -> str:
        by_column = {column: list(group) for column, group in groupby(rules, lambda rule: rule.column)}
        key = self.profile.key
        names = [c.alias for c in self.columns if "name" in c.alias and c not in key and not c.sensitivity]
        template = _JINJA.get_template("declaration.yml.jinja")
        return template.render(table=self, key=key, shown=names[:1], rules=by_column)
