# The wording of the tests that dq adds itself, by kind. builtin_tests.py decides which table gets which.

# Every ingested table has these two.
dq.is_loaded_whole:
  dimension: completeness
  description: Every row of the extract is loaded.
  how_to_fix: Mend these lines in the extract. Until then, no other rule sees their records.
dq.is_readable:
  dimension: validity
  description: Every line of the extract can be read, and every cell fits its column's type.
  how_to_fix: Correct the value at its source. If it is right, change the column's data_type or the notation.

# The default checks on a table as a whole.
dq.is_recent:
  dimension: timeliness
  description: The extract is of the last few days.
  how_to_fix: Send a current extract. If the table is renewed less often, set its max_age_days.
dq.keeps_its_rows:
  dimension: completeness
  description: The table has not lost many rows since it was last counted.
  how_to_fix: Send the whole table again. If the rows were removed on purpose, tell the data quality team.
dq.keeps_its_profile:
  dimension: consistency
  description: No column should go empty, change its unit or lose a common value.
  how_to_fix: >-
    Ask whoever delivers the table what has changed. If the change is right, do nothing: after four runs it counts as
    normal.

# The `freshness` of a dbt source.
dq.is_fresh:
  dimension: timeliness
  description: The table was loaded as recently as its source promises.
  how_to_fix: Find out why its load has stopped. If it is loaded less often, change its freshness.

# Monitors. A name in braces is one of the monitor's keys, or its period.
dq.volume:
  dimension: completeness
  description: Each {period} has about as many rows as its forecast.
dq.source_count:
  dimension: completeness
  description: It has as many rows as its source counts.
dq.metric:
  dimension: accuracy
  description: Each {period}'s {measure} is near its forecast.
dq.distribution:
  dimension: accuracy
  description: The values of {column} are spread as they usually are.
dq.outliers:
  dimension: accuracy
  description: No value of {column} is far from the others.
dq.agreement:
  dimension: consistency
  description: Its {measure} agrees with {to}.
dq.arrival:
  dimension: timeliness
  description: Each {period}'s data arrives by {by:%H:%M}.
