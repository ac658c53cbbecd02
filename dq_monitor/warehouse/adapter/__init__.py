"""Any other dbt adapter, which `dq check` reads through dbt's own connection."""
