"""Prints what `dq add` and `dq trace` found in a table."""

from dq_monitor.authoring.add.command import AddResult
from dq_monitor.cleaning.trace import Trace
from dq_monitor.cli.terminal import note, print_table, short
from dq_monitor.common.errors import plural


def print_added(added: AddResult) -> None:
    for table, rules in added.tables:
        size = f"{plural(table.profile.rows, 'row')}, {plural(len(table.columns), 'column')}"
        print(f"Declared {table.options.extract.path} ({size}) as the view {table.view}.")
        if table.layer_paths:
            models = " and ".join(path.stem for path in table.layer_paths.values())
            print(f"It is standardized into {models}.")
        if findings := table.findings():
            print_table([["About", "Found", "Evidence"], *findings], text_columns=3)
        if rules:
            rows = [[table.rule_name(rule), rule.evidence] for rule in rules]
            print_table([["Suggested rule", "Evidence"], *rows], text_columns=2)
        for notice in table.options.notices:
            print(notice)
        print(f"Check and edit all this in {short(table.yaml_path)}, then score it with `dq run`.\n")
    if added.ignored:
        note(f"Not looked at: {', '.join(added.ignored[:20])}{' and more' if added.ignored[20:] else ''}.")
    note(*added.refusals)


def print_trace(trace: Trace) -> None:
    """Prints one record in each layer, or else each column's rule. Values are quoted, so that spaces show."""
    if trace.record:
        header, *cells = trace.record
        rows = [[str(name), *("NULL" if v is None else repr(v) for v in values)] for name, *values in cells]
        print_table([list(map(str, header)), *rows], text_columns=len(header))
    else:
        rows = [["Column", "Layer", "Rule", "Does", "Why", "Changed"]]
        for column in trace.columns:
            rule = [column.rule_name or "-", column.operations or "", column.reason or "no rule fits"]
            rows.append([column.column_name, column.layer, *rule, f"{column.cells_changed:,}"])
        print_table(rows, text_columns=5)
    if trace.for_review and not trace.record:
        rows = [
            [str(name), repr(value), str(candidate or ""), f"{confidence:.2f}", f"{count:,}"]
            for name, value, count, candidate, confidence in trace.for_review
        ]
        print_table([["Column", "For review", "Nearest", "Confidence", "Rows"], *rows], text_columns=3)
        print("Decide on such values in seeds/match_overrides.csv.")
    for line in trace.notes:
        print(line)
