"""Reads and extends the waivers seed, which lists the failing rows that need no action for now."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from datetime import date

from dq_monitor.common.errors import ConfigError
from dq_monitor.history.records import RuleDefinition, Waiver
from dq_monitor.project import DataTest, Project
from dq_monitor.project.seeds import append_to_seed, read_seed

_COLUMNS = ["rule", "key", "reason", "expiry"]
WAIVERS_SEED = "seeds/waivers.csv"


def read_waivers(project: Project, definitions: Mapping[str, RuleDefinition], day: date) -> list[Waiver]:
    """Returns the waivers that hold on a day. An expired one is not checked, so it may outlive its rule."""
    tests: dict[str, list[DataTest]] = defaultdict(list)
    for test in project.tests:
        for name in {test.name, definitions[test.id].rule_key}:
            tests[name].append(test)
    waivers = []
    for line, row in read_seed(project.folder, "waivers", _COLUMNS).items():
        place = f"{WAIVERS_SEED}, row {line}"
        try:
            expiry = date.fromisoformat(row["expiry"].strip())
        except ValueError:
            raise ConfigError(f"{place}: write the expiry '{row['expiry'].strip()}' as YYYY-MM-DD.") from None
        if expiry >= day:
            test = _only_test(row["rule"].strip(), tests, place)
            if not row["key"] or not row["reason"].strip():
                raise ConfigError(f"{place}: a waiver needs a key and a reason.")
            waivers.append(Waiver(definitions[test.id].rule_key, row["key"], row["reason"].strip(), expiry))
    # A second waiver for a row must not double it. The one that lasts longer wins.
    return list({(w.rule_key, w.row_id): w for w in sorted(waivers, key=lambda w: w.expiry)}.values())


def add_waivers(
    project: Project, definitions: Mapping[str, RuleDefinition], waivers: Sequence[Waiver]
) -> None:
    names = {rule.rule_key: rule.rule_name for rule in definitions.values()}
    uses = Counter([*names, *names.values()])
    rules = {key: name if uses[name] == 1 else key for key, name in names.items()}
    rows = ([rules[one.rule_key], one.row_id, one.reason, one.expiry] for one in waivers)
    append_to_seed(project.folder, "waivers", _COLUMNS, rows)


def _only_test(name: str, tests: Mapping[str, list[DataTest]], place: str) -> DataTest:
    if not (found := tests.get(name)):
        raise ConfigError(f"{place}: there is no rule '{name}'. Correct the name, or remove the row.")
    if found[1:]:
        raise ConfigError(f"{place}: several rules are named '{name}'. Use the key from `dq check --json`.")
    if not found[0].row_key:
        raise ConfigError(f"{place}: the rows of '{name}' have no key. Give its table a row_key.")
    return found[0]
