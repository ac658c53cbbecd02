# What `dq add` knows about columns whose values are no guide to next week's. Patterns ignore letter case.

# SAP has no NULL. It fills an unused number, date or time with zeros.
initial_value: '[-0.,/: ]*0[-0.,/: ]*'

# Years and periods, by their values or by a word of their column's name. No list of them stays complete.
period_value: >-
  (fy|gj)? ?(19|20)\d\d.*|.*(19|20)\d\d|(fy|gj|q|h|p|[ck]?w) ?\d\d?.*|\d\d?[-./]\d\d?[-./]\d\d
period_name: '[a-z]*(year|jahr|month|monat|period|periode|quarter|quartal|week|woche)|fy|poper|perio|spmon'

# Rates, whose decimals one week's values need not show.
rate_name: '[a-z]*(rate|ratio|factor|faktor|kurs[a-z0-9]?)|fx'

# Measures that may have fractions, even if this week's are whole.
fraction_name: 'discount|rabatt|percent|pct|share|weight|[a-z]*gewicht|volume|hours'

# SAP's fields for a record's subtype and period. They are part of a key, even while each record has only one.
period_key_name: subty|objps|sprps|endda|begda|seqnr|datbi

# A person's first record usually begins on the day of birth. So beside that, its start is personal too.
birth_date_name: f?gbda?t

# The columns that loaders add: Fivetran, SLT and Cortex, ODP, Airbyte and Stitch. They get no rules.
loader_name: '_fivetran_.*|operation_flag|recordstamp|odq_changemode|odq_entitycntr|_airbyte_.*|_ab_cdc_.*|_sdc_.*'
# A business table may have a column of this name too, so it is SLT's only beside `recordstamp`.
slt_name: is_deleted
# The values by which they mark a row as deleted or replaced.
deleted:
  _fivetran_deleted: ["true", t, "1", x]
  _fivetran_active: ["false", f, "0"]
  operation_flag: [d]
  is_deleted: ["true", t, "1", x]
  odq_changemode: [d]

# A word of the name of a column that may identify its row, beside the table's key.
identifier_name: '(?!(un|pre)?paid|(in)?valid)[a-z]*(id|number|nummer)|key|no|nr|code'

# Numbers that may be negative, even if this week's are not.
signed_name: 'lat(itude)?|lon(gitude)?|lng|temp(erature)?|balance|saldo|delta|diff(erence)?|change|delay|profit|margin'

# The seeds of a new project, which list no things that a table could refer to.
own_seeds: [country_patterns, domains, dimensions]

# What people type into a field that they must fill. A load empties only the placeholders of vocabulary.yml.
fillers: [unknown, unbekannt, missing, tbd, tba, todo, dummy, xxx, xxxx, "??", "???", "*", "***", "..."]

# Signs that a text was damaged. Each needs so many different `forms` in a column, since eBay and 2x4 are right.
damage:
  letter in the wrong encoding: {pattern: "[ÂÃ][\u00a1-\u00bf\u0153\u0178\u2013\u201e]|â€|\ufffd", forms: 1}
  space at either end: {pattern: "^ | $", forms: 1}
  small letter among capitals:
    {pattern: "[A-Z]{2}[a-rt-z]([^a-z]|$)|(^|[^A-Za-z])[a-z][A-Z]|[A-Z][abd-z][A-Z]{2}", forms: 5}
  letter among digits: {pattern: "[0-9][a-wyz][0-9]", forms: 5}
  stray letter at the end: {pattern: " [b-z]$", forms: 5}

# Tests that say the same about a column, by their names without a package. `dq suggest` adds no second one.
alike_tests:
  not_null: [expect_column_values_to_not_be_null]
  unique: [expect_column_values_to_be_unique]
  accepted_values: [expect_column_values_to_be_in_set, expect_column_distinct_values_to_be_in_set, is_country_code]
  relationships: [exists_in, relationships_where]
  matches_pattern:
    [matches_pattern_in, has_usual_shape, expect_column_values_to_match_regex, expect_column_values_to_match_regex_list]
  range: [accepted_range, expect_column_values_to_be_between]
  meets_condition: [expression_is_true]
  expect_compound_columns_to_be_unique: [unique_combination_of_columns]
# Two conditions are alike if they have the same words, apart from these.
words_of_conditions: [is, not, "null", or, and, between, abs, extract, year, from, date, dq_sap_number]
