"""Scores and times `dq duplicates` on made tables, beside a Splink script written for one of them."""

import csv
import io
import sys
from argparse import ArgumentParser
from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from math import comb
from pathlib import Path

from harness import BIN, cleared, markdown_table, positive, progress
from made_records import made_table
from measure import HEADER, measure

_KINDS = ("vendor", "employee", "contact", "shop")
_DQ = [BIN / "dq", "duplicates", "--key", "row_id"]
_PEER = [Path(sys.executable), Path(__file__).with_name("splink_peer.py")]
# Not the seed that the comparisons were developed with.
_SEED = 7


def write_table(path: Path, kind: str, rows: int, duplicates: float) -> list[int]:
    """Returns the entity of each row, by its row_id."""
    entities = []
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file)
        for number, (entity, record) in enumerate(made_table(kind, rows, duplicates, _SEED)):
            writer.writerows([["row_id", *record]] * (not number) + [[number, *record.values()]])
            entities.append(entity)
    return entities


def pairs(labels: Iterable[Hashable]) -> int:
    return sum(comb(count, 2) for count in Counter(labels).values())


def scored(command: Sequence[str | Path], path: Path, entities: Sequence[int]) -> list[str]:
    cost, printed = measure([*command, path], path.parent)
    listed = [(row["group"], entities[int(row["row_id"])]) for row in csv.DictReader(io.StringIO(printed))]
    found, right, true = pairs(group for group, _ in listed), pairs(listed), pairs(entities)
    shares = (
        [f"{share:.3f}" for share in (right / found, right / true, 2 * right / (found + true))]
        if true
        else []
    )
    return [f"{found - right:,}", *(shares or [""] * 3), *cost.cells()]


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=positive, default=1_000_000, help="of the largest table")
    largest, folder, lines = parser.parse_args().rows, cleared("duplicates"), []
    folder.mkdir()
    tables = [(kind, 10_000, share) for share in (0.1, 0) for kind in _KINDS]
    for kind, rows, share in [*tables, ("vendor", largest // 10, 0.1), ("vendor", largest, 0.1)]:
        name, path = f"{rows:,} {kind}s{'' if share else ', no duplicates'}", folder / "table.csv"
        progress(name)
        entities = write_table(path, kind, rows, share)
        lines.append([name, *scored(_DQ, path, entities)])
        if kind == "vendor" and share:
            lines.append(["the same, by the script", *scored(_PEER, path, entities)])
    print(markdown_table(["Table", "False pairs", "Precision", "Recall", "F1", *HEADER], lines))


if __name__ == "__main__":
    main()
