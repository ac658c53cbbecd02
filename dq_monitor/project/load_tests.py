"""The two rules that every ingested table has without anyone writing them."""

from dq_monitor.project.declarations import Meta
from dq_monitor.project.nodes import DataTest, Table

LOADED_WHOLE, READABLE = "dq.is_loaded_whole", "dq.is_readable"

# Each one's dimension, description and how_to_fix.
_TEXTS = {
    LOADED_WHOLE: (
        "completeness",
        "Every row of the extract is loaded.",
        "Mend these lines in the extract. Until then, no other rule sees their records.",
    ),
    READABLE: (
        "validity",
        "Every line of the extract can be read, and every cell fits its column's type.",
        "Correct the value at its source. If it is right, change the column's data_type or the notation.",
    ),
}


def load_tests(table: Table, file: str) -> list[DataTest]:
    inherited = table.meta.model_dump(
        include={"domain", "owner", "weight", "threshold", "scored", "blocking"}
    )
    return [
        DataTest.of_our_own(
            kind,
            table.name_of_rule(kind),
            description,
            table,
            file,
            Meta(**inherited, dimension=dimension, how_to_fix=how_to_fix),
        )
        for kind, (dimension, description, how_to_fix) in _TEXTS.items()
    ]
