"""Many small rules, each on a table of its own, judged in one run."""

from dataclasses import dataclass, field

from support.sandbox import Sandbox


@dataclass
class Case:
    """`rows` is a SQL list of values for `columns`. `expected` is status, evaluated, failed and skipped."""

    rows: str
    test: str
    arguments: dict
    expected: tuple
    config: dict = field(default_factory=dict)
    columns: str = "x"
    meta: dict = field(default_factory=dict)
    message: str = ""


def project_of(folder, cases, macros=""):
    """Each case's table and rule have the case's name. The table `parent` holds the keys 1000 and NULL."""
    project = Sandbox.create(folder)
    tables = [{"name": "parent"}]
    statements = ["create schema raw", "create table raw.parent as from (values ('1000'), (null)) as t(id)"]
    for name, case in cases.items():
        statements.append(f'create table raw."{name}" as from (values {case.rows}) as t({case.columns})')
        test = {"name": name, "arguments": case.arguments, "config": case.config}
        tables.append(
            {"name": name, "data_tests": [{case.test: test}], "config": {"meta": {"dq": case.meta}}}
        )
    project.sql(";".join(statements))
    project.write("models/cases.yml", {"sources": [{"name": "raw", "tables": tables}]})
    project.write("macros/cases.sql", macros)
    return project
