# Plain words for the scorecard. titles.py reads them.

# What a test without a name of its own claims of its column.
claims:
  not_null: is filled in
  unique: is unique
  accepted_values: has an accepted value
  relationships: refers to a row that exists

# What each operation of a standardization rule does.
operations:
  trim: trim spaces
  single_spaces: single spaces
  upper: upper case
  lower: lower case
  replace: replace characters
  alpha: leading zeros
  hash: replace by a hash
  match: match to a list
  null_unless: empty if malformed
  null_before: empty if too early
  null_outside: empty if out of range
  null_if: remove placeholders
  if_null: fill if empty
  to_text: turn into text
