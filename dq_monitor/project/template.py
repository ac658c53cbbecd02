"""The dbt project and the dbt package that come with the Python package."""

from functools import cache

from dq_monitor.common.shipped_files import TEMPLATE_DIR as TEMPLATE_DIR

# The dbt package with DM's models, and with dq's tests and macros.
CORE = "dq_core"
CORE_DIR = TEMPLATE_DIR / CORE


@cache
def dm_model_names() -> tuple[str, ...]:
    return tuple(sorted(path.stem for path in (CORE_DIR / "models/dm").glob("*.sql")))


def dm_table_names() -> tuple[str, ...]:
    """Returns the names of those models that are built in DM's schema."""
    return tuple(name for name in dm_model_names() if name.startswith(("DIM_", "FACT_")))
