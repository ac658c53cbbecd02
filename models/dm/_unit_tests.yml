unit_tests:
  - name: latest_complete_attempt_wins_rule_by_rule
    model: FACT_data_quality
    given:
      - input: source('dq_history', 'attempts')
        rows:
          - {attempt_id: first, attempt_number: 1, run_date: 2026-03-01, step: scan, status: done}
          - {attempt_id: rerun, attempt_number: 2, run_date: 2026-03-01, step: scan, status: partial}
          - {attempt_id: broken, attempt_number: 3, run_date: 2026-03-01, step: scan, status: failed}
      - input: source('dq_history', 'rule_definitions')
        rows:
          - {attempt_id: first, rule_key: rescanned, threshold: 0.5}
          - {attempt_id: first, rule_key: unselected, threshold: 0.5}
          - {attempt_id: first, rule_key: deleted, threshold: 0.5}
          - {attempt_id: rerun, rule_key: rescanned, threshold: 0.75}
          - {attempt_id: rerun, rule_key: unselected, threshold: 0.75}
          - {attempt_id: broken, rule_key: rescanned}
          - {attempt_id: crashed, rule_key: rescanned}
      - input: source('dq_history', 'results')
        rows:
          - {attempt_id: first, rule_key: rescanned, rows_failed: 1}
          - {attempt_id: first, rule_key: unselected, rows_failed: 2}
          - {attempt_id: first, rule_key: deleted, rows_failed: 3}
          - {attempt_id: rerun, rule_key: rescanned, rows_failed: 4}
          - {attempt_id: broken, rule_key: rescanned, rows_failed: 5}
          - {attempt_id: crashed, rule_key: rescanned, rows_failed: 6}
      - input: source('dq_history', 'external_results')
        rows: []
      - input: source('dq_history', 'expiries')
        rows: []
    expect:
      rows:
        - {date_key: 20260301, quality_rule_key: rescanned, rows_failed: 4, threshold: 0.75, is_withdrawn: false}
        - {date_key: 20260301, quality_rule_key: unselected, rows_failed: 2, threshold: 0.5, is_withdrawn: false}
        - {date_key: 20260301, quality_rule_key: deleted, rows_failed: 3, threshold: 0.5, is_withdrawn: true}

  - name: a_rule_retires_when_the_last_scan_does_not_list_it
    model: DIM_quality_rule
    given:
      - input: source('dq_history', 'attempts')
        rows:
          - {attempt_id: old, attempt_number: 1, run_date: 2026-03-08, step: scan, status: done}
          - {attempt_id: backfill, attempt_number: 2, run_date: 2026-03-01, step: scan, status: done}
          - {attempt_id: other_step, attempt_number: 3, run_date: 2026-03-01, step: model, status: done}
      - input: source('dq_history', 'rule_definitions')
        rows:
          - {attempt_id: old, rule_key: kept, rule_name: old_name}
          - {attempt_id: old, rule_key: gone, rule_name: last_name}
          - {attempt_id: backfill, rule_key: kept, rule_name: new_name}
      - input: source('dq_history', 'external_results')
        rows: []
    expect:
      rows:
        - {quality_rule_key: kept, rule_name: new_name, is_retired: false}
        - {quality_rule_key: gone, rule_name: last_name, is_retired: true}

  - name: a_file_from_an_earlier_scan_is_not_offered
    model: FACT_failed_records
    given:
      - input: ref('FACT_data_quality')
        rows:
          - {quality_rule_key: exported, attempt_id: first, rows_failed: 1, rows_stored: 1, is_withdrawn: false}
          - {quality_rule_key: rescanned, attempt_id: second, rows_failed: 2, rows_stored: 2, is_withdrawn: false}
          - {quality_rule_key: clean, attempt_id: first, rows_failed: 0, is_withdrawn: false}
      - input: source('dq_history', 'attempts')
        rows:
          - {attempt_id: export, attempt_number: 1, step: export, status: done}
          - {attempt_id: again, attempt_number: 2, step: export, status: done}
      - input: source('dq_history', 'exports')
        rows:
          - {attempt_id: export, scan_attempt_id: first, rule_key: exported, file_url: old}
          - {attempt_id: again, scan_attempt_id: first, rule_key: exported, file_url: new}
          - {attempt_id: export, scan_attempt_id: first, rule_key: rescanned, file_url: outdated}
    expect:
      rows:
        - {quality_rule_key: exported, file_url: new}
        - {quality_rule_key: rescanned, file_url: null}

  - name: losing_a_bad_rule_raises_health_but_is_no_progress
    model: FACT_health
    given:
      - input: source('dq_history', 'attempts')
        rows:
          - {attempt_id: before, attempt_number: 1, run_date: 2026-03-01, step: scan, status: done}
          - {attempt_id: after, attempt_number: 2, run_date: 2026-03-08, step: scan, status: partial}
      - input: source('dq_history', 'rule_definitions')
        rows:
          - {attempt_id: before, rule_key: heavy, layer: staging}
          - {attempt_id: before, rule_key: unloaded, layer: staging}
          - {attempt_id: after, rule_key: heavy, layer: staging}
          - {attempt_id: after, rule_key: unloaded, layer: staging}
          - {attempt_id: after, rule_key: cleaned, layer: gold}
      - input: ref('DIM_quality_rule')
        rows:
          - {quality_rule_key: heavy, domain_key: hr, kpi_dimension_key: validity}
          - {quality_rule_key: unloaded, domain_key: hr, kpi_dimension_key: validity}
          - {quality_rule_key: cleaned, domain_key: hr, kpi_dimension_key: validity}
      - input: ref('FACT_data_quality')
        rows:
          - {date_key: 20260301, quality_rule_key: heavy, status: pass, score: 1, weight: 3}
          - {date_key: 20260301, quality_rule_key: unloaded, status: fail, score: 0, weight: 1}
          - {date_key: 20260308, quality_rule_key: heavy, status: fail, score: 0.875, weight: 3}
          - {date_key: 20260308, quality_rule_key: unloaded, status: error, score: null, weight: 1}
    expect:
      format: csv
      rows: |
        date_key,health_level,health,share_passed,rules_scored,rules_total,health_change
        20260301,overall,0.75,0.5,2,2,
        20260301,domain,0.75,0.5,2,2,
        20260301,dimension,0.75,0.5,2,2,
        20260308,overall,0.875,0,1,2,-0.125
        20260308,domain,0.875,0,1,2,-0.125
        20260308,dimension,0.875,0,1,2,-0.125

  - name: only_a_rule_that_is_scored_before_and_after_cleaning_shows_a_gain
    model: FACT_layer_health
    given:
      - input: ref('DIM_quality_rule')
        rows:
          - {quality_rule_key: raw, layer: staging}
          - {quality_rule_key: same, layer: gold, table_name: t, baseline_rule_key: raw}
          - {quality_rule_key: extra, layer: gold, table_name: t}
      - input: ref('FACT_data_quality')
        rows:
          - {date_key: 1, quality_rule_key: raw, score: 0.5, weight: 1, rows_failed: 4, is_withdrawn: false}
          - {date_key: 1, quality_rule_key: same, score: 0.75, weight: 1, rows_failed: 2, is_withdrawn: false}
          - {date_key: 1, quality_rule_key: extra, score: 1, weight: 1, rows_failed: 0, is_withdrawn: false}
    expect:
      rows:
        - {table_name: t, health: 0.875, health_gain: 0.25, rules_compared: 1, rows_failed_before: 4, rows_failed_after: 2}
