# Releases whose tests dq is held to, by a digest of their macros. record_packages.py writes this.
dbt_utils:
  d1853358761c5418: 1.4.1
  83d9b05fc14193ee: 1.4.0
dbt_expectations:
  bb45e436c38af31d: 0.10.9
