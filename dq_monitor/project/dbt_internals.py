"""All that dq takes from dbt beyond its commands and its manifest. dbt promises to keep none of it.

Each function imports what it needs, since importing dbt takes seconds.
"""

import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from copy import deepcopy
from importlib.metadata import version
from typing import Any


def is_dbt_1_11() -> bool:
    """Returns whether dbt is the oldest version that dq supports. It does not import dbt."""
    return version("dbt-core").startswith("1.11.")


def message_of(error: Exception) -> str:
    """Returns the message of an error from dbt or Jinja on one line, without dbt's heading."""
    return " ".join(str(getattr(error, "msg", error)).split())


def without_secrets(text: str) -> str:
    """Hides the values of the variables whose names start with DBT_ENV_SECRET, as dbt's own loggers do."""
    from dbt_common.exceptions import env_secrets, scrub_secrets

    return str(scrub_secrets(text, env_secrets()))


def flag_variables() -> set[str]:
    """Returns the environment variables that stand for dbt's options."""
    from dbt.cli.main import cli

    options = [option for command in cli.commands.values() for option in command.params]
    listed = [[o.envvar] if isinstance(o.envvar, str) else o.envvar or [] for o in options]
    return {name for names in listed for name in names}


def adapter(engine: str) -> Any:
    """Returns the last command's adapter. Its `config` has the project's and the profile's settings."""
    from dbt.adapters.factory import get_adapter_by_type

    return get_adapter_by_type(engine)


@contextmanager
def remembering_columns(adapter: Any) -> Iterator[None]:
    """Has the adapter look up each table's columns only once, until Jinja sends a statement of its own.

    Hundreds of tests may ask for those of one table, and each time dbt would build a whole Jinja context.
    """
    look_up, send, known = adapter.get_columns_in_relation, adapter.execute, dict[str, Any]()

    def get_columns_in_relation(relation: Any) -> Any:
        if str(relation) not in known:
            # Looking up is a statement too, which must not make it forget the others.
            known.update({**known, str(relation): look_up(relation)})
        return deepcopy(known[str(relation)])

    def execute(*arguments: Any, **options: Any) -> Any:
        known.clear()
        return send(*arguments, **options)

    adapter.get_columns_in_relation, adapter.execute = get_columns_in_relation, execute
    try:
        yield
    finally:
        del adapter.get_columns_in_relation, adapter.execute


def folder_settings(section: Mapping[str, Any], fqn: list[str]) -> Iterator[dict[str, Any]]:
    """Yields the settings in a section of dbt_project.yml that apply to a node, the outermost first."""
    from dbt.utils import fqn_search

    return iter(fqn_search(dict(section), fqn))


def default_test_name(kind: str, subject: str, arguments: dict[str, Any]) -> str:
    from dbt.parser.generic_test_builders import synthesize_generic_test_names

    return str(synthesize_generic_test_names(kind, subject, arguments)[1])


def node_compiler(node: Any, manifest: Any, config: Any) -> tuple[dict[str, Any], Callable[[], str]]:
    """Returns a generic test's rendered arguments, even if its macro is missing, and a call for a node's SQL.

    Both share one Jinja context, which is slow to make. `dbt compile` would stop at the first broken node.
    """
    from dbt.clients.jinja import GENERIC_TEST_KWARGS_NAME
    from dbt.compilation import Compiler

    compiler: Any = Compiler(config)
    create = compiler._create_node_context
    context = create(node, manifest, {})
    # An ephemeral model that it reads is compiled too, in a context of its own.
    compiler._create_node_context = lambda one, *others: context if one is node else create(one, *others)
    arguments = dict(context.get(GENERIC_TEST_KWARGS_NAME, {}))
    return arguments, lambda: str(compiler.compile_node(node, manifest, write=False).compiled_code)


def rendered_sql(node: Any, manifest: Any, config: Any, context: dict[str, Any]) -> str:
    """Renders a node's Jinja, without pasting in the ephemeral models that it reads."""
    from dbt.compilation import Compiler

    return str(Compiler(config)._compile_code(node, manifest, context).compiled_code)


def is_from_jinja(error: Exception) -> bool:
    from dbt_common.exceptions import CompilationError

    return isinstance(error, CompilationError)


def rendered_profile(part: dict[str, Any], variables: dict[str, Any]) -> dict[str, Any]:
    from dbt.config.renderer import ProfileRenderer
    from dbt_common.context import set_invocation_context

    set_invocation_context(os.environ)
    return dict(ProfileRenderer(variables).render_data(part))
