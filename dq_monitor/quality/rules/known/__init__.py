"""Known tests: generic tests that dq reads from their names and arguments, without running their macros.

They need no package installed, and count true rows. Any other generic test works too, by its compiled SQL.

To add one, register a function in the module that fits. It takes the test's arguments, and returns a shape:

    @known("dbt_utils.is_positive")
    def is_positive(table: RuleTable, column_name: str) -> Shape:
        return RowCondition(fails=f"{table.column(column_name)} <= 0")

Then give it cases in tests/python/support/package_cases.py, and run record_packages.py beside that.
"""

# Importing a module registers its tests.
from dq_monitor.quality.rules.known import across_rows, aggregates, comparisons, rows, schema  # noqa: F401
from dq_monitor.quality.rules.known.registry import KNOWN_TESTS, NeedsDbt, known_shape

__all__ = ["KNOWN_TESTS", "NeedsDbt", "known_shape"]
