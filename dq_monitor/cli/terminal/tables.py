"""What `dq add` and `dq trace` found in a table."""

from dq_monitor.authoring.add.new_table import Added
from dq_monitor.cleaning.trace import Trace
from dq_monitor.cli.terminal import note, print_table, short
from dq_monitor.common.errors import plural


def print_added(added: Added) -> None:
    for table, rules in added.tables:
        survey = table.survey
        size = f"{plural(survey.profile.rows, 'row')}, {plural(len(survey.names), 'column')}"
        print(f"Declared {survey.layout.extract.path} ({size}) as the view {table.view}.")
        if table.layer_paths:
            print(
                f"It is standardized into {' and '.join(path.stem for path in table.layer_paths.values())}."
            )
        if findings := survey.findings():
            print_table([["About", "Found", "Evidence"], *findings], text_columns=3)
        if rules:
            rows = [[table.rule_name(rule), rule.evidence] for rule in rules]
            print_table([["Suggested rule", "Evidence"], *rows], text_columns=2)
        for notice in survey.layout.notices:
            print(notice)
        print(f"Check and edit all this in {short(table.yaml_path)}, then score it with `dq run`.\n")
    if added.ignored:
        note(f"Not looked at: {', '.join(added.ignored[:20])}{' and more' if added.ignored[20:] else ''}.")
    for refusal in added.refusals:
        note(refusal)


def print_trace(trace: Trace) -> None:
    """Values are quoted, so that their spaces show."""
    if trace.record:
        header, *cells = trace.record
        rows = [[str(name), *("NULL" if v is None else repr(v) for v in values)] for name, *values in cells]
        print_table([list(map(str, header)), *rows], text_columns=len(header))
    else:
        rules = [
            [
                c.column_name,
                c.layer,
                c.rule_name or "-",
                c.operations or "",
                c.reason or "no rule fits",
                f"{c.cells_changed:,}",
            ]
            for c in trace.columns
        ]
        print_table([["Column", "Layer", "Rule", "Does", "Why", "Changed"], *rules], text_columns=5)
    if trace.for_review and not trace.record:
        rows = [
            [str(name), repr(value), str(candidate or ""), f"{confidence:.2f}", f"{count:,}"]
            for name, value, count, candidate, confidence in trace.for_review
        ]
        print_table([["Column", "For review", "Nearest", "Confidence", "Rows"], *rows], text_columns=3)
        print("Decide on such values in seeds/match_overrides.csv.")
    for line in trace.notes:
        print(line)
