"""Gives each domain its failing rows' values in a schema of its own, which can be granted alone."""

import hashlib
import re

from dq_monitor.common.errors import ConfigError, RunError, TransientFault
from dq_monitor.history import DataModel, History, RuleDefinition
from dq_monitor.pipeline.ownership import claim, row_lives
from dq_monitor.warehouse import Relation


def domain_view(database: str, domain: str) -> Relation:
    """deploy/terraform/layout.tf names the same schema."""
    name = re.sub(r"[^A-Za-z0-9_]", "_", domain).lower()
    # A plain name that ends like a digest gets one too, or it could be another domain's schema.
    if name != domain or re.search(r"_[0-9a-f]{8}$", name):
        name += "_" + hashlib.md5(domain.encode(), usedforsecurity=False).hexdigest()[:8]
    return Relation(database, f"DQ_ROWS_{name}", "FACT_row_life")


def write_domain_views(dm: DataModel, history: History, *, adopt: bool) -> tuple[list[str], list[str]]:
    """Gives the notes and the faults. As dbt models, one refused dataset would stop all of DM."""
    warehouse, dialect, lives = dm.warehouse, dm.warehouse.dialect, row_lives(dm.warehouse)
    columns = ", ".join(name for name in warehouse.columns(lives) if name != "domain_key")
    # Others' Dataplex scans store no rows.
    domains = warehouse.rows(
        f"select distinct domain_key from {dm.table('DIM_quality_rule')} where not is_retired "
        f"and quality_rule_key in (select rule_key from {history.table(RuleDefinition)}) order by domain_key"
    )
    notes, faults = [], []
    for (domain,) in domains:
        view = domain_view(warehouse.database, domain)
        rows = f"from {dialect.table(lives)} where domain_key = {dialect.literal(domain)}"
        try:
            notes += claim(warehouse, [view], adopt=adopt)
            warehouse.define_view(view, f"select {columns} {rows}")
        except TransientFault:
            raise
        except ConfigError as error:
            faults.append(str(error))
        except RunError as fault:
            faults.append(
                f"{view} was not written for the domain {domain}. {str(fault).rstrip('.')}. "
                f"Create the dataset {view.schema} and let dq write there, as the Terraform module does "
                "for each domain in `domain_readers`."
            )
    return notes, faults
