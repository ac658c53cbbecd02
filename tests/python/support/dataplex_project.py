"""A project with a rule of each shape, on rows with NULLs and duplicates. Its SQL suits both engines."""

import random

RULES = """
models:
  - name: vendors
    config: {meta: {dq: {row_key: [id]}}}
    data_tests:
      - dbt_expectations.expect_compound_columns_to_be_unique:
          {name: pair_is_unique, arguments: {column_list: [code, land1]}, config: {where: loevm is null}}
      - dbt_utils.unique_combination_of_columns:
          {name: pair_is_unique_with_nulls, arguments: {combination_of_columns: [code, land1]}}
      - meets_condition: {name: amount_fits_id, arguments: {condition: "amount <= id or land1 = 'DE'"}}
      - meets_condition: {name: never_judged, arguments: {condition: "nullif(id, id) > 0"}}
      - meets_condition: {name: has_semicolon, arguments: {condition: "land1 != ';'"}}
      - meets_condition: {name: reads_clock, arguments: {condition: "extract(year from current_date) > id"}}
      - dbt_expectations.expect_table_row_count_to_be_between:
          {name: few_per_country, arguments: {max_value: 11, group_by: [land1]}}
      - returns_no_rows: {name: no_negative_id, arguments: {query: "select id from {{ ref('vendors') }} group by id having id < 0"}}
    columns:
      - name: id
        data_tests:
          - unique: {name: id_is_unique}
          - not_null: {name: id_is_sampled, config: {meta: {dq: {sample: 50}}}}
          - not_null: {name: selects_nothing, config: {where: id < 0}}
      - name: code
        config: {meta: {dq: {sensitive: true}}}
        data_tests:
          - unique: {name: code_is_unique, config: {meta: {dq: {threshold: 0.1}}}}
          - matches_pattern: {name: code_has_digits, arguments: {pattern: '\\d+'}}
      - name: land1
        data_tests:
          - not_null: {name: has_country, config: {where: loevm is null, meta: {dq: {threshold: 0}}}}
          - not_null: {name: Country__Given}
          - not_null: {name: country_given}
          - accepted_values: {name: country_is_known, arguments: {values: [DE, FR]}, config: {warn_if: "> 5", error_if: "> 5"}}
          - relationships: {name: country_exists, arguments: {to: ref('countries'), field: land1}}
          - exists_in: {name: live_country_exists, arguments: {to: ref('countries')}, config: {where: loevm is null}}
      - name: amount
        data_tests:
          - dbt_utils.accepted_range: {name: amount_is_positive, arguments: {min_value: 0}}
          - dbt_utils.accepted_range:
              {name: amount_by_country, arguments: {min_value: 0}, config: {meta: {dq: {segment_by: land1}}}}
          - dbt_expectations.expect_column_max_to_be_between: {name: amounts_are_small, arguments: {max_value: 5}}
      - name: loevm
  - name: countries
    columns:
      - name: land1
        data_tests:
          - unique: {name: country_is_unique}
"""
KEPT = {"has_semicolon", "reads_clock", "id_is_sampled"}


def select_of(rows, *columns):
    def written(value, kind):
        return f"cast({'null' if value is None else repr(value)} as {kind})"

    return "\nunion all\n".join(
        "select "
        + ", ".join(f"{written(v, kind)} as {name}" for v, (name, kind) in zip(row, columns, strict=True))
        for row in rows
    )


def vendor_rows(seed, count=40):
    pick = random.Random(seed).choice
    return [
        (
            number,
            pick([None, None, "x7", *map(str, range(20))]),
            pick([None, "DE", "DE", "FR", "XX"]),
            pick([None, 0, 3, 30]),
            pick([None, None, "X"]),
        )
        for number in range(count)
    ]


def vendors_sql(seed):
    columns = [
        ("id", "bigint"),
        ("code", "string"),
        ("land1", "string"),
        ("amount", "bigint"),
        ("loevm", "string"),
    ]
    return select_of(vendor_rows(seed), *columns)


def build_project(sandbox):
    sandbox.write(
        "models/staging/buying/vendors.sql", "{{ config(materialized='table') }}\n" + vendors_sql(1)
    )
    sandbox.write(
        "models/staging/buying/countries.sql", select_of([["DE"], ["FR"], [None]], ("land1", "string"))
    )
    sandbox.write("models/staging/buying/buying.yml", RULES)
    return sandbox
