"""docs/reference.md is up to date, and names what the code has, no more and no less."""

import ast
import inspect
import re
import runpy
import shlex
import subprocess
import sys
from typing import get_args
from unittest.mock import Mock

import pytest
import sqlglot
from support.sandbox import REPOSITORY

import dq_monitor
from dq_monitor.authoring.check.checked_rule import CheckedRule
from dq_monitor.common.validation import Declared
from dq_monitor.pipeline.open_run import OpenRun
from dq_monitor.pipeline.report import describe_rule
from dq_monitor.project.json_schema import meta_schema, settings_schema
from dq_monitor.project.template import dm_table_names

REFERENCE = REPOSITORY / "docs/reference.md"
GENERATOR = runpy.run_path(str(REPOSITORY / "docs/generate.py"))
COMMANDS = dict(GENERATOR["command_tree"]())

pytestmark = pytest.mark.quick


def sections(level="#+"):
    """Each heading of that level, with the text down to the next, and without the blocks of code."""
    prose = re.sub(r"(?ms)^```.*?^```|<!--.*?-->", "", REFERENCE.read_text(encoding="utf-8"))
    parts = re.split(rf"(?m)^{level} (.*)", prose)
    return dict(zip(parts[1::2], parts[2::2], strict=True))


def rows(heading):
    """The section's table, each cell as the list of what it has in backticks."""
    lines = [line for line in sections()[heading].splitlines() if line.startswith("|")]
    return [[re.findall(r"`(.+?)`", cell) for cell in line.split("|")[1:-1]] for line in lines[2:]]


def named(heading):
    return sorted(name for row in rows(heading) for name in row[0])


def test_the_generated_parts_are_up_to_date():
    cog = [sys.executable, "-m", "cogapp", "--check", "--diff", "-I", "docs", "docs/reference.md"]
    checked = subprocess.run(cog, cwd=REPOSITORY, capture_output=True, text=True)
    assert checked.returncode == 0, f"The page is stale. Run `make docs`.\n{checked.stdout}{checked.stderr}"


@pytest.mark.parametrize("words", COMMANDS)
def test_a_command_and_its_options_have_help(words):
    assert COMMANDS[words].help
    assert [parameter.name for parameter in COMMANDS[words].params if not parameter.help] == []


@pytest.mark.parametrize(
    "example",
    [
        line
        for one in COMMANDS.values()
        for line in re.findall(r"(?m)^ +(dq [^#>\n]*)", one.help.partition("\b")[2])
    ],
)
def test_an_example_in_the_help_is_a_valid_command(example):
    words = max((words for words in COMMANDS if f"{example} ".startswith(f"{words} ")), key=len)
    assert words != "dq"
    COMMANDS[words].make_context(words, shlex.split(example.removeprefix(words)))


def types_in(annotation):
    return [annotation, *(inner for part in get_args(annotation) for inner in types_in(part))]


def test_every_mapping_has_a_section():
    listed = GENERATOR["MAPPINGS"]
    fields = [field for model in listed.values() for field in model.model_fields.values()]
    nested = {
        t for f in fields for t in types_in(f.annotation) if isinstance(t, type) and issubclass(t, Declared)
    }
    # A target's settings have the section of the whole file.
    assert [one for one in nested if not any(issubclass(model, one) for model in listed.values())] == []
    assert [heading for heading in listed if not named(heading)] == []


@pytest.mark.parametrize("schema", [settings_schema, meta_schema])
def test_an_editor_has_a_description_of_every_key(schema):
    for mapping in (schema(), *schema()["$defs"].values()):
        assert mapping["description"]
        assert [key for key, one in mapping["properties"].items() if not one.get("description")] == []


def test_python_arguments_and_json_fields():
    assert named("dq_monitor.run") == sorted([*inspect.signature(dq_monitor.open_run).parameters, "call"])
    assert named("dq_monitor.open_run") == sorted(
        ["report", *(n for n in vars(OpenRun) if not n.startswith("_"))]
    )
    printed = {name for name, field in CheckedRule.model_fields.items() if not field.exclude}
    assert named("An entry of rules in dq check") == sorted(printed - set(named("An entry of rules")))
    assert named("dq_monitor.status") == sorted(inspect.signature(dq_monitor.status).parameters)
    assert named("An entry of rules") == sorted(describe_rule(Mock(), Mock()))
    # Importing Prefect would take seconds.
    module = ast.parse((REPOSITORY / "flows/weekly.py").read_bytes())
    [flow] = [node for node in module.body if getattr(node, "name", "") == "weekly"]
    assert named("The flow") == sorted(parameter.arg for parameter in flow.args.args)


def test_seed_columns():
    seeds = (REPOSITORY / "seeds").glob("*.csv")
    headers = {seed.stem: seed.read_text(encoding="utf-8").splitlines()[0].split(",") for seed in seeds}
    assert {seed: columns for [seed], columns, _ in rows("Seeds")} == headers


def arguments_in(entry):
    """The arguments in the table of a test's entry, with whether each is required."""
    table = re.findall(r"(?m)^\| (`.*?) \|.*\| (.*) \|$", entry)
    return {name: default == "required" for names, default in table for name in re.findall(r"\w+", names)}


def test_generic_tests_and_macros():
    source = "".join(
        path.read_text(encoding="utf-8") for path in (REPOSITORY / "dq_core/macros").rglob("*.sql")
    )
    # Each test's arguments, with whether it is required.
    arguments = {
        test: {
            name: not sign for name, sign in re.findall(r", (\w+)(=?)", signature) if name != "column_name"
        }
        for test, signature in re.findall(r"\{%-? test (\w+)\((.*)\)", source)
    }
    entries = re.findall(r"(?ms)^### (\w+)$(.*?)(?=^### |\Z)", sections("##")["Generic tests"])
    assert {test: arguments_in(text) for test, text in entries} == arguments
    assert [test for test, text in entries if "**NULLs:**" not in text] == []
    assert [macro for macro in named("Macros") if f" macro {macro} " not in source] == []
    short = (REPOSITORY / "macros/dq.sql").read_text(encoding="utf-8")
    signatures = re.findall(r"\{% (?:test|macro) (\w+\(.*\))", short)
    assert [signature for signature in signatures if f" {signature} " not in source] == []
    assert len(signatures) == len(arguments) + len(named("Macros"))


def final_columns(model):
    """The columns that the model's SQL selects."""
    text = re.sub(r"\{\{ config.*", "", model.read_text(encoding="utf-8"))
    text = re.sub(r"\{\{ \S*type_\w+\(\) \}\}", "text", text)
    text = re.sub(r"\{\{.*\}\} over ", "max(1) over ", text)
    query = sqlglot.parse_one(re.sub(r"\{\{.*?\}\}", "(select 1)", text), read="duckdb")
    ctes = {cte.alias: cte.this for cte in query.ctes}
    while query.named_selects == ["*"]:
        query = query.left if isinstance(query, sqlglot.exp.Union) else ctes[query.args["from_"].name]
    return sorted(query.named_selects)


def test_the_yaml_describes_each_column_of_dm():
    described = {
        table["name"]: sorted(column["name"] for column in table["columns"] if column.get("description"))
        for table in GENERATOR["dm_tables"]()
    }
    assert described == {
        name: final_columns(REPOSITORY / f"dq_core/models/dm/{name}.sql") for name in dm_table_names()
    }
