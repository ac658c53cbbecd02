# dq installs this package into each project that lists it, and replaces it on an upgrade.
name: dq_core
require-dbt-version: [">=1.11.0", "<1.13.0"]

# These two count where the package is built as a project of its own.
flags:
  send_anonymous_usage_stats: false
query-comment:
  comment: '{"managed_by": "dq-monitor"}'
  job-label: true

models:
  dq_core:
    +post-hook: "{{ dq_core.dq_mark() }}"
    +labels: {managed_by: dq-monitor}
    # On any other adapter there is no history, and the package gives only its tests and macros.
    +enabled: &has_a_history "{{ (target.type in ('duckdb', 'bigquery', 'spark')) | as_bool }}"

exposures:
  dq_core:
    +enabled: *has_a_history
