"""Known tests: generic tests that dq reads from their names and arguments, without running their macros.

They need no package installed, and count true rows. To add one, write a `@known` function in the module
that fits, next to its like. Any other generic test works too, through the SQL that dbt compiles.
"""

# Importing a module registers its tests.
from dq_monitor.quality.rules.known import across_rows, aggregates, comparisons, rows, schema  # noqa: F401
from dq_monitor.quality.rules.known.registry import KNOWN_TESTS, NeedsDbt, known_shape

__all__ = ["KNOWN_TESTS", "NeedsDbt", "known_shape"]
