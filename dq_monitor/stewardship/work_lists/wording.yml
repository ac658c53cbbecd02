# What a work list tells an owner about a failing row. wording.py reads it.

# What is wrong with the column, by the test's kind without its package. Any other test is named instead.
tests:
  not_null: is empty
  expect_column_values_to_not_be_null: is empty
  not_empty_string: is empty
  expect_column_values_to_be_null: should be empty
  unique: is also used by another row
  expect_column_values_to_be_unique: is also used by another row
  accepted_values: is not one of the allowed values
  expect_column_values_to_be_in_set: is not one of the allowed values
  relationships: refers to something that does not exist
  matches_pattern: is not in the right format
  expect_column_values_to_match_regex: is not in the right format
  accepted_range: is outside the allowed range
  expect_column_values_to_be_between: is outside the allowed range
  is_iban: is not a valid IBAN
  is_country_code: is not the code of a country
  avoids_pattern: has characters that it should not have
  equals_total_of: is not the total of its items
  has_no_misspellings: looks misspelt
  has_no_placeholders: holds a placeholder instead of a value
  has_usual_magnitude: is far larger or smaller than in similar rows
  has_usual_shape: has a format that few other rows have
  is_determined_by: differs from that of rows which should have the same

# What is wrong with a record that agrees_with reports, by its dq_difference.
differences:
  missing here: The other system has this record, and this one does not.
  missing there: The other system does not have this record.
  repeated there: The other system has this record more than once.
  different: The other system has different values for this record.

# The titles of the columns that tests add.
columns: {dq_total: Total of the items, dq_partners: Partners}

# What is wrong with a record that has_no_duplicates reports.
duplicate: "It looks like another record of its group, with a confidence of {dq_confidence}: {dq_reason}."

# Why a value is suggested in its place, by the test's kind.
suggestions:
  accepted_values: It is the only allowed value that is this close.
  matches_pattern: No other small change gives the right format.
  avoids_pattern: It is the same without the surplus spaces.
  has_no_misspellings: Far more rows spell it so.
  has_usual_magnitude: Similar rows have this {column}, and only the decimal point differs.
  is_determined_by: Most of the rows that should agree have this {column}.

# By a monitor's kind: what is wrong, with its settings in braces. If its failing rows are periods or totals and not
# records, `figures` has a title for each stored column that is shown.
monitors:
  volume:
    wrong: The number of rows is unusual for this {period}.
    figures: &band {seen: Found, expected: Expected, lower: Usual from, upper: Usual up to}
  metric:
    wrong: "{measure} is unusual for this {period}."
    figures: *band
  distribution:
    wrong: In this {period}, the values of {column} are not spread as they usually are.
    figures: {seen: Shift (PSI), upper: Usual up to}
  arrival:
    wrong: The data for this {period} was due by {by:%H:%M}, and came late or is still missing.
    figures: {seen: Minutes late}
  outliers:
    wrong: "{column} is far from that of the other rows."
    figures: {}
  agreement:
    wrong: "{measure} does not agree with {to}."
    figures: *band
  source_count:
    wrong: The number of rows does not agree with {to}.
    figures: *band
