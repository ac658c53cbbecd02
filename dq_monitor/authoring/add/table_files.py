"""The view and the YAML that declare an added file."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

from dq_monitor.authoring.add.profile import Column
from dq_monitor.authoring.add.sql_text import column_sql, inert, is_bare
from dq_monitor.authoring.add.suggestions import Suggestion
from dq_monitor.authoring.add.survey import Survey

# On BigQuery each domain has a project of its own.
_DATABASE = (
    "{{ var('dq_domain_project').format(domain='DOMAIN', env=target.name) "
    "if target.type == 'bigquery' else target.database }}"
)


@dataclass(frozen=True)
class NewTable:
    domain: str
    name: str
    identifier: str
    yaml_path: Path
    survey: Survey
    # By layer, for a table that is to be standardized.
    layer_paths: dict[str, Path]

    @property
    def view(self) -> str:
        return self.yaml_path.stem

    def rule_name(self, rule: Suggestion) -> str:
        column = f"_{self.survey.names[rule.column]}" if rule.column else ""
        return f"{self.identifier}{column}_{rule.claim}"

    def write(self, rules: list[Suggestion]) -> None:
        # The view comes first and so gets the anchor, since that is where a user changes the domain.
        domain = _Domain(self.domain)
        both = {"models": [self._model(domain, rules)], "sources": [self._source(domain)]}
        dumped = yaml.dump(both, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=200)
        self.yaml_path.parent.mkdir(parents=True, exist_ok=True)
        self.yaml_path.with_suffix(".sql").write_text(self._sql(), encoding="utf-8")
        self.yaml_path.write_text(dumped.replace("\nsources:", "\n\nsources:"), encoding="utf-8")
        source = self.view
        for layer, path in self.layer_paths.items():
            path.parent.mkdir(parents=True, exist_ok=True)
            if not path.exists():
                path.write_text(f"{{{{ dq_{layer}(ref('{source}')) }}}}\n", encoding="utf-8")
            source = path.stem

    def _sql(self) -> str:
        outputs = ",\n".join(
            f"    {column_sql(column.name)}" + ("" if column.name == name else f" as {column_sql(name)}")
            for column, name in self.survey.names.items()
        )
        return f"select\n{outputs}\nfrom {{{{ source('{self.domain}', '{self.name}') }}}}\n"

    def _source(self, domain: str) -> dict[str, Any]:
        survey = self.survey
        ingest = {key: inert(v) if isinstance(v, str) else v for key, v in survey.layout.settings.items()}
        key = [inert(column.name) for column in survey.key.columns] if survey.key else None
        table = _entry(
            name=self.name,
            identifier=None if self.identifier == self.name else self.identifier,
            config=_config(domain=domain, row_key=key, ingest=ingest),
            columns=[self._source_column(column) for column in survey.names],
        )
        return _entry(
            name=self.domain, database=_DATABASE.replace("DOMAIN", self.domain), schema="ODS", tables=[table]
        )

    def _source_column(self, column: Column) -> dict[str, Any]:
        typed, placeholders = self.survey.types.get(column), self.survey.placeholders(column)
        return _entry(
            name=inert(column.name),
            data_type=typed and str(typed.kind),
            config=_config(sensitive=column in self.survey.sensitive, empty_values=list(placeholders)),
        )

    def _model(self, domain: str, rules: list[Suggestion]) -> dict[str, Any]:
        survey = self.survey
        key = [survey.names[column] for column in survey.key.columns] if survey.key else []
        shown = [
            n for c, n in survey.names.items() if "name" in n and n not in key and c not in survey.sensitive
        ]
        tests: dict[Column | None, list[dict[str, Any]]] = {}
        for rule in rules:
            tests.setdefault(rule.column, []).append({rule.test: self._test(rule)})
        columns = [
            _entry(
                name=name,
                quote=not is_bare(name),
                config=_config(sensitive=column in survey.sensitive),
                data_tests=tests.get(column),
            )
            for column, name in survey.names.items()
        ]
        config = _config(domain=domain, row_key=key, show=key and shown[:1])
        return _entry(name=self.view, config=config, data_tests=tests.get(None), columns=columns)

    def _test(self, rule: Suggestion) -> dict[str, Any]:
        return _entry(
            name=self.rule_name(rule),
            description=inert(rule.description),
            arguments=rule.arguments,
            config={"severity": "warn"},
        )


def _entry(**keys: object) -> dict[str, Any]:
    """Without what is empty."""
    return {key: value for key, value in keys.items() if value}


def _config(**keys: object) -> dict[str, Any] | None:
    return {"meta": {"dq": _entry(**keys)}} if _entry(**keys) else None


class _Domain(str):
    """Written once, as `&domain`, so that the view's rules and the load's cannot part."""


class _Dumper(yaml.SafeDumper):
    """Indents lists under their key, as dbt's own documentation does."""

    def ignore_aliases(self, data: object) -> bool:
        return not isinstance(data, _Domain)

    def generate_anchor(self, node: yaml.Node) -> str:
        return "domain"

    def increase_indent(self, flow: bool = False, indentless: bool = False) -> None:
        super().increase_indent(flow, False)


_Dumper.add_representer(_Domain, lambda dumper, domain: dumper.represent_str(str(domain)))
