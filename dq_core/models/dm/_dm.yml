# The tests here are about our own models. They fail a pull request, and are not scored.
# The descriptions also go into docs/reference.md. One that several tables share is written once, with an anchor.
models:
  - name: DIM_domain
    description: One row per domain.
    columns:
      - name: domain_key
        description: The domain's name as it is written under `meta.dq`. Other tables join on it.
        data_tests: [unique, not_null]
      - name: domain_name
        description: The same as `domain_key`.
      - name: domain_title
        description: The domain's name for readers, from the seed `domains`.
      - name: domain_description
        description: What the domain covers, from the seed.
      - name: domain_sort_order
        description: The domain's position in the seed.

  - name: DIM_kpi_dimension
    description: One row per quality dimension, such as completeness.
    columns:
      - name: kpi_dimension_key
        description: The dimension's name as it is written under `meta.dq`. Other tables join on it.
        data_tests: [unique, not_null]
      - name: kpi_dimension_name
        description: The same as `kpi_dimension_key`.
      - name: kpi_dimension_title
        description: The dimension's name for readers, from the seed `dimensions`.
      - name: kpi_dimension_description
        description: What the dimension means, from the seed.
      - name: kpi_dimension_sort_order
        description: The dimension's position in the seed.

  - name: DIM_DATE
    description: One row per day, for all whole years from the first stored result or metric to the last scan.
    columns:
      - name: date_key
        description: &date_key The date, as the number YYYYMMDD.
        data_tests: [unique, not_null]
      - name: calendar_date
        description: The date itself.
      - name: iso_year
        description: The year that the ISO week belongs to.
      - name: iso_week
        description: The ISO week, from 1 to 53.
      - name: calendar_year
        description: The year.
      - name: calendar_quarter
        description: The quarter, from 1 to 4.
      - name: calendar_month
        description: The month, from 1 to 12.

  - name: DIM_quality_rule
    description: One row per rule or monitor, as it was last defined. Retired rules stay.
    columns:
      - name: quality_rule_key
        description: &quality_rule_key The key that identifies the rule or monitor.
        data_tests: [unique, not_null]
      - name: rule_name
        description: The name of the dbt test or of the monitor.
      - name: rule_description
        description: The description of the dbt test or of the monitor.
      - name: test_kind
        description: >-
          The generic test, such as `not_null`, or `singular`. It starts with `dq.` for a monitor, a check of a load or
          a default check, and with `dataplex.` for a rule of someone else's Dataplex scan.
      - name: domain_key
        description: The domain that the rule counts towards.
        data_tests:
          - not_null
          - relationships:
              arguments: {to: ref('DIM_domain'), field: domain_key}
      - name: kpi_dimension_key
        description: The quality dimension that the rule measures.
        data_tests:
          - not_null
          - relationships:
              arguments: {to: ref('DIM_kpi_dimension'), field: kpi_dimension_key}
      - name: table_name
        description: The tested table's name in dbt. NULL for a singular test that reads no table.
      - name: column_name
        description: The tested column. NULL if the rule is not on one column.
      - name: layer
        description: &layer "The table's layer: `bronze` for a source, or else `staging`, `silver` or `gold`."
      - name: owner
        description: Who fixes the data. NULL if nobody is named.
      - name: severity
        description: "The test's severity in dbt: `warn` or `error`."
      - name: how_to_fix
        description: The rule's advice for its owner.
      - name: is_blocking
        description: Whether the rule holds back the gold tables below it while it fails.
      - name: baseline_rule_key
        description: >-
          For a rule on a silver or gold table, the key of the same test on the table before cleaning, if there is one.
      - name: monitor_stage
        description: For a monitor, `ingestion`, `transformation` or `distribution`. NULL for any other rule.
      - name: monitor_grain
        description: For a monitor, `hour`, `day` or `week`. NULL for any other rule.
      - name: source_names
        description: The source tables that the tested table is built on, joined by commas.
      - name: is_default_check
        description: &is_default_check Whether dq added the rule by itself, to check for late data, lost rows or a gross change in a column.
      - name: is_retired
        description: Whether the rule has been removed from the project.

  - name: FACT_data_quality
    description: >-
      One row per date and rule that was run, with the result of that date's last scan of the rule. For totals, use
      `FACT_standing_result`, which also has the rules that could not be scored. An `error` has no counts, score or
      `data_date`, and its `message` gives the cause.
    data_tests:
      - unique:
          name: a_rule_has_one_result_a_day
          arguments: {column_name: "concat(date_key, quality_rule_key)"}
      - dq_core.meets_condition:
          name: only_judged_rules_have_a_score
          arguments:
            condition: (status in ('pass', 'fail')) = coalesce(score between 0 and 1, false)
      - dq_core.meets_condition:
          name: score_is_the_share_of_rows_that_passed
          arguments:
            condition: abs(score * rows_evaluated - (rows_evaluated - rows_failed)) < 0.001
    columns:
      - name: date_key
        description: *date_key
        data_tests:
          - not_null
          - relationships:
              arguments: {to: ref('DIM_DATE'), field: date_key}
      - name: quality_rule_key
        description: *quality_rule_key
        data_tests:
          - not_null
          - relationships:
              arguments: {to: ref('DIM_quality_rule'), field: quality_rule_key}
      - name: status
        description: >-
          `pass` or `fail`; `no_data` if there was no row to evaluate; or `error` if the rule could not be evaluated.
        data_tests:
          - accepted_values:
              arguments: {values: [pass, fail, no_data, error]}
      - name: rows_evaluated
        description: &rows_evaluated How many rows passed or failed. NULL for a rule that judges a table as a whole.
      - name: rows_failed
        description: &rows_failed How many rows failed. NULL if an old Dataplex export did not count them.
      - name: rows_skipped
        description: &rows_skipped >-
          How many rows were not judged because the test ignores NULL, as `accepted_values` does.
      - name: score
        description: &score >-
          The share of the evaluated rows that passed. A rule that judges a table as a whole scores 1 or 0. NULL for
          `no_data`.
      - name: threshold
        description: &threshold The score that the rule needed then to pass. NULL if dbt's verdict decided.
      - name: weight
        description: &weight The weight that the rule had then in health. A default check weighs 0.
      - name: message
        description: &message What dq has to say about the result, in words.
      - name: rows_stored
        description: &rows_stored >-
          How many of the failing rows are stored, at most `max_failing_rows`. It is 0 once their retention has ended.
      - name: rows_waived
        description: &rows_waived How many of the stored rows a waiver covers. They still count in `rows_failed`.
      - name: sample_percent
        description: &sample_percent The percentage of the rows that was sampled. NULL if the rule has no `sample`.
      - name: score_low
        description: &score_low For a sample, the lower end of the score's 95% confidence interval.
      - name: score_high
        description: &score_high For a sample, the upper end of that interval.
      - name: window_days
        description: &window_days How many recent days were judged. NULL if the rule has no `window`.
      - name: row_key_columns
        description: &row_key_columns >-
          The columns of the row key, joined by a bar, and inside `hash()` if one is sensitive. NULL if the rows cannot
          be followed over time.
      - name: scanner
        description: &scanner >-
          Who counted: `sql` for dq's own queries, `dataplex` for a scan that dq created, or `external` for someone
          else's Dataplex scan.
        data_tests:
          - accepted_values:
              arguments: {values: [sql, dataplex, external]}
      - name: is_withdrawn
        description: >-
          Whether the rule was removed from the project before that date's last scan. The result then counts towards
          nothing.
      - name: attempt_id
        description: &attempt_id An opaque id of the scan that gave the result. NULL if `scanner` is `external`.
      - name: data_date
        description: &data_date >-
          The date of the data that was judged, such as the day of the extract. NULL for results from a history of
          format 1.

  - name: FACT_standing_result
    description: >-
      One row per date and rule that the project had then, with the rule's standing result. That is its latest result
      that is not an `error` or an empty window, even if it is from an earlier date. Every total, trend and scorecard
      reads this table. The columns from `data_date` on describe the standing result.
    data_tests:
      - unique:
          name: a_rule_has_one_standing_result_a_day
          arguments: {column_name: "concat(date_key, quality_rule_key)"}
      - dq_core.meets_condition:
          name: no_result_stands_before_its_date
          arguments: {condition: result_date_key <= date_key}
    columns:
      - {name: date_key, description: *date_key}
      - {name: quality_rule_key, description: *quality_rule_key}
      - name: domain_key
        description: The rule's domain on that date. Moving a rule does not change the past.
      - name: kpi_dimension_key
        description: The rule's quality dimension on that date.
      - name: table_name
        description: The rule's table on that date.
      - name: table_id
        description: The table's id, as in `FACT_table_health`. NULL for someone else's Dataplex scan.
      - name: origin_id
        description: The id of its origin, as in `FACT_table_health`. NULL for someone else's Dataplex scan.
      - {name: layer, description: *layer}
      - {name: is_default_check, description: *is_default_check}
      - name: has_totals
        description: False on a date that had only `--grain` runs. Such a date lists only the monitors that ran.
      - name: latest_status
        description: The rule's status on that very date, which may be `error`, or `not_run` if it was not run.
      - name: latest_message
        description: The message that came with `latest_status`.
      - name: latest_cause
        description: Why the rule's data was missing on that date, if it was.
      - name: latest_domain_cause
        description: The same cause, in words that reveal nothing about another domain.
      - name: result_date_key
        description: The date of the standing result. NULL if the rule has never had one.
      - name: is_missing
        description: Whether a backfill left the rule with no result for this date, although other dates have one.
      - {name: data_date, description: *data_date}
      - name: status
        description: "The standing result's status: `pass`, `fail` or `no_data`."
      - {name: score, description: *score}
      - {name: threshold, description: *threshold}
      - {name: weight, description: *weight}
      - {name: message, description: *message}
      - {name: rows_evaluated, description: *rows_evaluated}
      - {name: rows_failed, description: *rows_failed}
      - {name: rows_skipped, description: *rows_skipped}
      - {name: rows_stored, description: *rows_stored}
      - {name: rows_waived, description: *rows_waived}
      - name: rows_gone
        description: >-
          How many keys that failed before this result are no longer in the table. NULL if the rule's rows cannot be
          followed.
      - {name: sample_percent, description: *sample_percent}
      - {name: score_low, description: *score_low}
      - {name: score_high, description: *score_high}
      - {name: window_days, description: *window_days}
      - {name: row_key_columns, description: *row_key_columns}
      - {name: scanner, description: *scanner}
      - {name: attempt_id, description: *attempt_id}

  - name: FACT_table_health
    description: One row per date and table that has rules, with its last complete count of clean rows.
    data_tests:
      - unique:
          name: a_table_has_one_health_a_day
          arguments: {column_name: "concat(date_key, table_id)"}
      - dq_core.meets_condition:
          name: clean_rows_are_among_those_read
          arguments: {condition: rows_clean between 0 and rows_total}
    columns:
      - {name: date_key, description: *date_key}
      - name: table_name
        description: &table_name The table's name in dbt.
      - name: table_id
        description: &table_id dbt's unique id of the table, which tells apart two tables of the same name.
      - name: origin_id
        description: If the table is built on a single source, the id of that source. Otherwise its own id.
      - {name: layer, description: *layer}
      - name: rows_total
        description: >-
          How many rows were read. NULL if no rule judges the table's single rows, or if those rules were never all
          scored.
      - name: rows_clean
        description: How many of those rows fail no rule. Waived failures do not count.
      - name: share_clean
        description: "`rows_clean` as a share of `rows_total`. NULL if no rows were counted."
      - name: is_sampled
        description: Whether the rows that were read are a sample.
      - name: data_date
        description: The date of the data that was counted.
      - name: result_date_key
        description: >-
          The date of the count. It is earlier than `date_key` if an older count still stands, and NULL if there is
          none.
      - name: is_outdated
        description: Whether a rule has since failed on more rows than this count allows.
      - name: checks_failed
        description: How many of the rules that judge the table as a whole are failing.

  - name: FACT_coverage
    description: >-
      One row per date and table, with how much of the table has rules. Only dates on which all rules were scanned are
      listed.
    data_tests:
      - unique:
          name: a_table_has_one_coverage_a_day
          arguments: {column_name: "concat(date_key, table_id)"}
    columns:
      - {name: date_key, description: *date_key}
      - name: domain_key
        description: The table's domain.
      - {name: table_id, description: *table_id}
      - {name: table_name, description: *table_name}
      - name: has_rules
        description: Whether anyone has written a rule on the table, or on the single source that it is built on.
      - name: columns_total
        description: How many columns the table has.
      - name: columns_tested
        description: How many of them a rule or monitor tests.

  - name: FACT_failed_records
    description: One row per date and rule that has failing rows, with links to the files that list them.
    data_tests:
      - unique:
          name: a_rule_has_one_file_a_day
          arguments: {column_name: "concat(date_key, quality_rule_key)"}
    columns:
      - {name: date_key, description: *date_key}
      - {name: quality_rule_key, description: *quality_rule_key}
      - {name: rows_failed, description: *rows_failed}
      - {name: rows_stored, description: *rows_stored}
      - {name: rows_waived, description: *rows_waived}
      - {name: sample_percent, description: *sample_percent}
      - name: file_url
        description: >-
          The CSV file of the stored rows. NULL before the export, after their retention has ended, and for someone
          else's Dataplex scan.
      - name: work_list_url
        description: The work list that has these rows for their owner. It is NULL in the same cases.

  - name: FACT_segment_quality
    description: >-
      One row per date, rule and segment, for the rules that have `segment_by`. A rule's segments add up to its own
      counts.
    data_tests:
      - unique:
          name: a_segment_has_one_result_a_day
          arguments: {column_name: "concat(date_key, quality_rule_key, coalesce(concat('=', segment), ''))"}
    columns:
      - {name: date_key, description: *date_key}
      - {name: quality_rule_key, description: *quality_rule_key}
      - name: segment_by
        description: The columns that make the segments, joined by a slash between spaces.
      - name: segment
        description: Their values, joined in the same way. NULL if all of them are NULL.
      - name: rows_evaluated
        description: How many of the segment's rows passed or failed.
      - name: rows_failed
        description: How many of the segment's rows failed.
      - {name: rows_skipped, description: *rows_skipped}
      - name: score
        description: The share of the segment's evaluated rows that passed. NULL if there were none.
      - {name: sample_percent, description: *sample_percent}

  - name: FACT_failure_cause
    description: >-
      Up to three rows per date and failing rule, each with a place where its failures gather. A rule whose failures
      fall at random has none. Two causes may be about the same rows.
    columns:
      - {name: date_key, description: *date_key}
      - {name: quality_rule_key, description: *quality_rule_key}
      - name: cause_rank
        description: 1 for the cause that chance explains least.
      - name: column_name
        description: A column of the rule's table that the rule does not test.
      - name: value
        description: Its value as text, or a day for a date or a time. NULL stands for the rows in which it is empty.
      - name: is_since
        description: Whether the cause is all days from `value` on.
      - name: rows_failed
        description: How many of the rule's failing rows have the value.
      - name: rows_evaluated
        description: How many of the rows that passed or failed have it.
      - name: share_of_failures
        description: Its share of the rule's failing rows, from 0 to 1.
      - name: share_of_rows
        description: Its share of the rows that passed or failed, from 0 to 1.
      - name: is_estimate
        description: Whether the counts are scaled up from a sample.
      - name: cause_description
        description: The cause as a sentence.

  - name: FACT_column_profile
    description: >-
      One row per date, profiled table and column. The columns from `min_value` to `common_shapes` are NULL for a column
      that is sensitive or looks personal, and after the retention has ended.
    columns:
      - {name: date_key, description: *date_key}
      - {name: table_id, description: *table_id}
      - {name: table_name, description: *table_name}
      - name: column_position
        description: The column's place in its table, from 1.
      - name: column_name
        description: &profiled_column The column's name, as its table spells it.
      - name: data_type
        description: Its type, as the engine names it.
      - name: rows_profiled
        description: >-
          How many rows the figures rest on. It is NULL, as all figures are, for a loaded table whose rules are on a view
          of it.
      - name: sample_percent
        description: The percentage of the rows that was drawn. NULL if all were read.
      - name: empty_share
        description: The share of the rows in which it is NULL or blank, from 0 to 1.
      - name: distinct_count
        description: How many different values it has. From a sample, this is an estimate for the whole table.
      - name: min_value
        description: >-
          The least value among those rows, as text. NULL unless there are five values or more, of which nine in ten are
          numbers or dates. NULL in a table about people too.
      - name: lower_quartile
        description: The value that a quarter of the values reach up to.
      - name: median
        description: The middle value, or the lower of the two in the middle.
      - name: upper_quartile
        description: The value that three quarters of the values reach up to.
      - name: max_value
        description: The greatest value among those rows.
      - name: common_values
        description: >-
          Up to 25 of the commonest values that five rows or more have, with their counts, as JSON:
          `[["DE", 120], ["FR", 31]]`.
      - name: common_shapes
        description: The same for the shapes of texts of up to 24 characters. The shape of `Ab-12` is `Aa-99`.
      - name: gross_change
        description: How the column differs from its earlier profiles, if that fails the table's check.
      - name: lost_value
        description: The value that has vanished, if that is the change.

  - name: FACT_schema_change
    description: One row per date and column that has come, gone or changed its type since its table's profile before.
    columns:
      - {name: date_key, description: *date_key}
      - {name: table_id, description: *table_id}
      - {name: table_name, description: *table_name}
      - {name: column_name, description: *profiled_column}
      - name: schema_change
        description: "`added`, `removed` or `retyped`. A renamed column is one that is removed and one that is added."
      - name: previous_data_type
        description: The type that it had. NULL if it was added.
      - name: data_type
        description: The type that it has. NULL if it was removed.

  - name: FACT_health
    description: >-
      One row per date and group of rules, with the headline figures. Always filter on `health_level`, since every rule
      counts once at each level. Rules on silver and gold tables are left out.
    data_tests:
      - unique:
          name: a_group_has_one_health_a_day
          arguments:
            column_name: concat(date_key, '/', coalesce(domain_key, ''), '/', coalesce(kpi_dimension_key, ''))
      - dq_core.meets_condition:
          name: health_is_a_share
          arguments:
            condition: health between 0 and 1 and rules_passed <= rules_scored and rules_scored <= rules_total
    columns:
      - {name: date_key, description: *date_key}
      - name: health_level
        description: &health_level "The group: `overall`, `domain`, or `dimension` for one dimension of one domain."
      - name: domain_key
        description: &group_domain The group's domain. NULL at the level `overall`.
      - name: kpi_dimension_key
        description: &group_dimension The group's quality dimension. NULL except at the level `dimension`.
      - name: share_clean
        description: >-
          The headline: each table's share of rows that fail no rule, averaged over the tables. NULL at the level
          `dimension`, or if it would leave out a table that is known to have failing rows.
      - name: share_clean_change
        description: >-
          The mean change of that share, with each table compared with its own last share. A table is left out on a
          date on which a rule that had failing rows was removed, or judged no row.
      - name: checks_failed
        description: >-
          How many rules fail in a way that no share of rows can show, such as freshness. Read it beside `share_clean`.
      - name: tables_measured
        description: How many tables are in the mean `share_clean`.
      - name: tables_unmeasured
        description: How many tables were never counted, or have an outdated count.
      - name: tables_sampled
        description: How many tables were counted on a sample.
      - name: health
        description: >-
          The weighted mean of the rules' standing scores. NULL if no rule has a score, or if a backfill left one
          missing.
      - name: health_change
        description: The weighted mean change of the scores, with each rule compared with its own last score.
      - name: rules_total
        description: &rules_total How many rules the group has, not counting default checks.
      - name: rules_scored
        description: How many of those rules have a score.
      - name: rules_passed
        description: How many of those rules pass.
      - name: share_passed
        description: "`rules_passed` as a share of `rules_scored`."
      - name: rules_carried
        description: How many of the scored rules have their result from an earlier date.
      - name: rules_sampled
        description: &rules_sampled How many rules were scored on a sample. If there are any, `health` is an estimate.

  - name: FACT_trend
    description: >-
      One row per day, week or month that had a run, and group of rules. Always filter on `trend_grain` and
      `health_level`, since every result counts once in each.
    data_tests:
      - unique:
          name: a_group_has_one_trend_a_period
          arguments:
            column_name: >
              concat(trend_grain, period_date_key, '/', coalesce(domain_key, ''), '/', coalesce(kpi_dimension_key, ''))
    columns:
      - name: trend_grain
        description: "The length of the period: `day`, `week` or `month`."
      - name: period_start
        description: The period's first day. A week starts on Monday.
      - name: period_date_key
        description: That day, as the number YYYYMMDD.
      - {name: health_level, description: *health_level}
      - {name: domain_key, description: *group_domain}
      - {name: kpi_dimension_key, description: *group_dimension}
      - name: health
        description: >-
          The weighted mean of each rule's mean score in the period. For a day, it is the same as in `FACT_health`.
      - name: share_passed
        description: The share of each scored rule's results that passed, averaged over those rules.
      - {name: rules_total, description: *rules_total}
      - name: rules_scored
        description: How many of those rules have a score on any date of the period.
      - {name: rules_sampled, description: *rules_sampled}
      - name: share_clean
        description: The mean of `FACT_health.share_clean` over the period's dates.
      - name: tables_unmeasured
        description: The most tables that any of those dates left out.

  - name: FACT_row_life
    description: >-
      One row per date, rule and row that fails, or that failed when it was last judged. Only rules with a row key are
      listed.
    columns:
      - {name: date_key, description: *date_key}
      - {name: quality_rule_key, description: *quality_rule_key}
      - name: row_id
        description: The values of the row key, joined by a bar. If one of them is sensitive, their salted hash.
      - name: life
        description: >-
          `new` if the row has started to fail, `persisting` if it still fails, `fixed` if it now passes, `gone` if it
          has left the table, or `unknown` if the scans cannot tell.
      - name: is_failing
        description: Whether the row is among that date's stored failing rows.
      - name: since_date_key
        description: The date on which the row was first seen failing, with no fix since.
      - name: row_count
        description: How many failing rows have this key. It is above 1 for a duplicated key.
      - name: waiver_reason
        description: Why the row is accepted, if a waiver covers it on that date.
      - name: waiver_expiry
        description: The last day of that waiver.

  - name: row_lives
    description: >-
      `FACT_row_life` with the rows' values. dq gives each domain a view of its part, in `DQ_ROWS_<domain>`.
    columns:
      - name: row_values
        description: The row as JSON, from when it was last seen failing. For a duplicated key, one of the copies.
      - name: domain_key
        description: The rule's domain as of the latest scan.

  - name: stored_lives
    description: The table behind `FACT_row_life` and `row_lives`. Read one of those.
    columns:
      - name: seen_attempt_id
        description: The scan that last saw the row failing.
      - name: basis
        description: Set only in one row for each date, which notes the scans that the date was built from.

  - name: FACT_row_turnover
    description: One row per date and rule in `FACT_row_life`, with its rows counted by their `life`.
    data_tests:
      - dq_core.returns_no_rows:
          name: a_failing_row_has_one_life_a_day
          arguments:
            query: >-
              select date_key, quality_rule_key
              from {{ ref('FACT_row_turnover') }} inner join {{ ref('FACT_standing_result') }} using (date_key, quality_rule_key)
              where rows_new + rows_persisting > rows_stored
    columns:
      - {name: date_key, description: *date_key}
      - {name: quality_rule_key, description: *quality_rule_key}
      - name: rows_new
        description: How many rows have started to fail.
      - name: rows_persisting
        description: How many rows still fail.
      - name: rows_fixed
        description: How many rows failed before and now pass.
      - name: rows_gone
        description: How many rows failed before and have left the table.
      - name: rows_unknown
        description: How many rows the scans cannot place.

  - name: FACT_metric
    description: One row per monitor, segment and period, as it was last measured.
    data_tests:
      - unique:
          name: a_period_has_one_value
          arguments: {column_name: "concat(quality_rule_key, period_start, coalesce(segment, ''))"}
    columns:
      - {name: quality_rule_key, description: *quality_rule_key}
      - name: segment
        description: >-
          The values of the `segment_by` columns, joined by a slash between spaces. NULL if the monitor has no segments.
      - name: period_start
        description: When the period starts, in local time.
      - name: period_date_key
        description: The day on which the period starts, as the number YYYYMMDD.
      - name: row_count
        description: How many rows the period has.
      - name: value
        description: >-
          What was measured. For `distribution` it is the population stability index (PSI), and for `arrival` the delay
          in minutes.
      - name: expected
        description: The value that the forecast expected.
      - name: lower_bound
        description: The lowest value that counts as normal.
      - name: upper_bound
        description: The highest value that counts as normal.
      - name: verdict
        description: >-
          `normal` or `anomaly`; `learning` while there are too few periods to judge by; `undecided` if a day off could
          explain the value as well as a fault; or `gap` if the period has no value to judge.
        data_tests:
          - accepted_values:
              arguments: {values: [learning, normal, undecided, anomaly, gap]}
      - name: judged_on
        description: >-
          The date of the result that the period counts towards. NULL for the past periods that the first run filled in.
      - name: is_corrected
        description: Whether the period was an anomaly, until late or mended rows changed it.
      - name: value_before_correction
        description: For a corrected period, the value that was first found to be an anomaly.

  - name: FACT_alert
    description: One row per alert about a rule or monitor.
    columns:
      - name: alert_number
        description: The alert's number, as `dq alerts` shows it.
        data_tests: [unique]
      - {name: quality_rule_key, description: *quality_rule_key}
      - name: cause_table_name
        description: >-
          The table that the alert is grouped under. It is the one furthest upstream that had a new alert, or a
          monitor's open one, when this alert opened. A table that the rule refers to comes before the rule's own.
      - name: opened_on
        description: The date on which the alert opened.
      - name: closed_on
        description: The date on which it closed. NULL while it is open.
      - name: is_open
        description: Whether it is still open.
      - name: message
        description: What was found when it opened.
      - name: file_url
        description: The CSV file of the rows that failed on that date, as in `FACT_failed_records`.
      - name: last_found_on
        description: >-
          The last date on which the rule failed while the alert was open. NULL for an alert of version 0.1.0 that no
          run has seen failing since.
      - name: last_finding
        description: What was found on that date, without the rule's description.
      - name: last_file_url
        description: The CSV file of the rows that failed on that date.
      - name: escalated_on
        description: The last date on which the alert spread to another segment or got much worse. NULL if it never did.
      - name: escalation
        description: What got worse on that date, as a sentence.
      - name: close_reason
        description: Why it closed, as a sentence.
      - name: feedback
        description: >-
          The latest verdict from `dq feedback`: `real`, `false_alarm` or `new_normal`. NULL if there is none.
      - name: feedback_note
        description: The note that came with the verdict.
      - name: feedback_by
        description: Who gave the verdict.

  - name: FACT_layer_health
    description: >-
      One row per date and silver or gold table that has rules, with what cleaning gained. These rules are not part of
      `FACT_health`.
    data_tests:
      - unique:
          name: a_cleaned_table_has_one_health_a_day
          arguments: {column_name: "concat(date_key, table_name)"}
    columns:
      - {name: date_key, description: *date_key}
      - {name: table_name, description: *table_name}
      - name: layer
        description: &cleaned_layer "The table's layer: `silver` or `gold`."
      - name: domain_key
        description: The domain of the table's rules.
      - name: health
        description: The weighted mean of the scores of the table's rules.
      - name: rules_total
        description: How many rules the table has, not counting default checks.
      - name: rules_scored
        description: How many of those rules have a score.
      - name: rules_compared
        description: How many rules have a score both on this table and before cleaning.
      - name: health_gain
        description: The weighted mean of what the compared rules' scores gained by cleaning.
      - name: rows_failed_before
        description: The sum of the compared rules' failing rows before cleaning.
      - name: rows_failed_after
        description: The sum of their failing rows on this table.

  - name: FACT_standardization
    description: One row per date and column of a silver or gold table, with how that date's last build cleaned it.
    data_tests:
      - dq_core.meets_condition:
          name: only_a_rule_changes_cells
          arguments:
            condition: cells_changed <= case when standardization_rule is null then 0 else cells end
    columns:
      - {name: date_key, description: *date_key}
      - {name: table_name, description: *table_name}
      - {name: layer, description: *cleaned_layer}
      - name: column_position
        description: The column's position in the table.
      - name: column_name
        description: The column's name.
      - name: standardization_rule
        description: The name of the cleaning rule that was applied. NULL if no rule fits the column.
      - name: reason
        description: Why this rule applies, and which others it beats.
      - name: operations
        description: What the rule does, such as `trim`.
      - name: cells
        description: How many cells the column has.
      - name: cells_changed
        description: How many of them the rule changed.
      - name: values_for_review
        description: >-
          How many distinct values were too doubtful to match. NULL if the column is not matched against a list.

  - name: FACT_release
    description: One row for each time that the `release` step decided on a gold table.
    columns:
      - {name: date_key, description: *date_key}
      - {name: table_name, description: *table_name}
      - name: decided_at
        description: When the decision was made.
      - name: release_status
        description: >-
          `released`; `held` if the table was held back; `overridden` if it was released in spite of a hold; or `failed`
          if it did not build.
        data_tests:
          - accepted_values:
              arguments: {values: [released, held, overridden, failed]}
      - name: hold_reason
        description: Why the table was held back. It is also set if the hold was overridden.
      - name: override_reason
        description: The `--reason` that was given for the override.
      - name: overridden_by
        description: The operating system's name for the user who overrode the hold.
      - name: is_latest
        description: Whether this is that date's last decision on the table.
