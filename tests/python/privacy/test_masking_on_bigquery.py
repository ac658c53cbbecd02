"""The SQL that masks the history passes Google's analyzer. Nothing here connects to anything."""

from datetime import UTC, datetime

import pytest
from support.bigquery_analyzer import AnalyzingWarehouse

from dq_monitor.history.tables import History
from dq_monitor.privacy.history_masking import HistoryMasker, Layout
from dq_monitor.privacy.policy import Evidence

pytestmark = pytest.mark.quick

NOW = datetime(2026, 3, 2, tzinfo=UTC)


class AlwaysFinding(AnalyzingWarehouse):
    """Answers each query as if some row needed masking, so that every rewrite is sent too."""

    def append(self, relation, rows):
        pass

    def rows(self, sql):
        self.analyze(sql)
        return [("rule", "iban")] if "distinct rule_key" in sql.lower() else [(1, NOW.date())]


def test_every_statement_that_masks_the_history_passes():
    warehouse = AlwaysFinding("project")
    history = History(warehouse)
    history.set_up()
    masker, evidence = HistoryMasker(history, NOW.date()), Evidence({"iban": "it is sensitive"})
    layouts = [Layout("rule", '["iban", "city"]', "iban"), Layout("keyless", '["iban"]', "")]

    masker.remove_unfinished_scans()
    masker.withhold_errors(["rule"], [], NOW)
    masker.mask_rows(layouts, lambda _, stored: evidence.protected(stored, warehouse.dialect))
    masker.mask_segments(["rule"], lambda _, names: evidence.hides(*names))
    masker.remove_series(masker.series(["rule"]))
    masker.mask_profiles([("table", "iban")], masker.profiled_columns().get("none", []))
    assert masker.has_changed
    assert any("dq_id" in sql for sql in warehouse.statements)
