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
      - input: ref('FACT_standing_result')
        rows:
          - {date_key: 2, result_date_key: 2, quality_rule_key: exported, attempt_id: first, rows_failed: 1, rows_stored: 1}
          - {date_key: 2, result_date_key: 2, quality_rule_key: rescanned, attempt_id: second, rows_failed: 2, rows_stored: 2}
          - {date_key: 2, result_date_key: 2, quality_rule_key: clean, attempt_id: first, rows_failed: 0}
          - {date_key: 2, result_date_key: 1, quality_rule_key: carried, attempt_id: earlier, rows_failed: 3}
      - input: source('dq_history', 'attempts')
        rows:
          - {attempt_id: export, attempt_number: 1, step: export, status: done}
          - {attempt_id: again, attempt_number: 2, step: export, status: done}
          - {attempt_number: 3, step: export, status: pending, output_url: "file:///moved"}
      - input: source('dq_history', 'exports')
        rows:
          - {attempt_id: export, scan_attempt_id: first, rule_key: exported, file_url: old}
          - {attempt_id: again, scan_attempt_id: first, rule_key: exported, file_url: new}
          - {attempt_id: export, scan_attempt_id: first, rule_key: rescanned, file_url: outdated}
    expect:
      rows:
        - {quality_rule_key: exported, file_url: "file:///moved/new"}
        - {quality_rule_key: rescanned, file_url: null}

  - name: a_rule_in_error_or_left_out_keeps_its_last_result
    model: FACT_standing_result
    given:
      - input: source('dq_history', 'attempts')
        rows:
          - {attempt_id: before, attempt_number: 1, run_date: 2026-03-01, step: scan, status: done}
          - {attempt_id: after, attempt_number: 2, run_date: 2026-03-08, step: scan, status: partial}
      - input: source('dq_history', 'rule_definitions')
        rows:
          - {attempt_id: before, rule_key: unloaded, domain: hr}
          - {attempt_id: before, rule_key: unselected, domain: hr}
          - {attempt_id: before, rule_key: deleted, domain: hr}
          - {attempt_id: after, rule_key: unloaded, domain: hr}
          - {attempt_id: after, rule_key: unselected, domain: finance}
      - input: source('dq_history', 'results')
        rows:
          - {attempt_id: before, rule_key: unloaded, status: fail, score: 0.25}
          - {attempt_id: before, rule_key: unselected, status: fail, score: 0.5}
          - {attempt_id: before, rule_key: deleted, status: pass, score: 1}
          - {attempt_id: after, rule_key: unloaded, status: error}
      - input: source('dq_history', 'external_results')
        rows: []
      - input: source('dq_history', 'expiries')
        rows: []
    expect:
      format: csv
      rows: |
        date_key,quality_rule_key,domain_key,latest_status,result_date_key,score
        20260301,unloaded,hr,fail,20260301,0.25
        20260301,unselected,hr,fail,20260301,0.5
        20260301,deleted,hr,pass,20260301,1
        20260308,unloaded,hr,error,20260301,0.25
        20260308,unselected,finance,not_run,20260301,0.5

  - name: a_source_and_its_views_count_once_with_their_lowest_share
    model: FACT_health
    given:
      - input: ref('FACT_standing_result')
        format: csv
        rows: |
          date_key,quality_rule_key,domain_key,table_id,layer,has_totals,is_default_check,status,score,weight,rows_evaluated
          1,loaded,hr,source,bronze,true,false,pass,1,1,4
          1,filled,hr,view,staging,true,false,fail,0.5,2,4
          1,other,hr,other,staging,true,false,pass,1,1,4
          1,cleaned,hr,gold,gold,true,false,fail,0,1,4
          1,late,hr,source,bronze,true,true,fail,0,0,
      - input: ref('FACT_table_health')
        format: csv
        rows: |
          date_key,table_id,origin_id,share_clean,result_date_key
          1,source,source,1,1
          1,view,source,0.5,1
          1,other,other,1,1
          1,gold,source,0,1
    expect:
      format: csv
      rows: |
        health_level,share_clean,checks_failed,health,rules_total
        overall,0.75,1,0.75,3
        domain,0.75,1,0.75,3
        dimension,,1,0.75,3

  - name: only_a_rule_that_is_scored_before_and_after_cleaning_shows_a_gain
    model: FACT_layer_health
    given:
      - input: ref('DIM_quality_rule')
        rows:
          - {quality_rule_key: raw}
          - {quality_rule_key: same, baseline_rule_key: raw}
          - {quality_rule_key: extra}
      - input: ref('FACT_standing_result')
        format: csv
        rows: |
          date_key,quality_rule_key,layer,table_name,score,weight,rows_failed,is_default_check
          1,raw,staging,s,0.5,1,4,false
          1,same,gold,t,0.75,1,2,false
          1,extra,gold,t,1,1,0,false
    expect:
      rows:
        - {table_name: t, health: 0.875, health_gain: 0.25, rules_compared: 1, rows_failed_before: 4, rows_failed_after: 2}

  - name: only_a_whole_scan_shows_that_a_row_is_fixed_or_gone
    model: stored_lives
    overrides:
      macros: {is_incremental: false}
    given:
      # The second scan is a sample, so a row that it does not list may still be failing.
      - input: ref('FACT_standing_result')
        format: csv
        rows: |
          date_key,result_date_key,quality_rule_key,attempt_id,latest_status,score,row_key_columns,rows_failed,rows_stored,rows_gone,sample_percent
          20260301,20260301,rule,first,fail,0.5,id,3,3,0,
          20260302,20260302,rule,sampled,fail,0.5,id,1,1,0,10
          20260303,20260303,rule,third,fail,0.5,id,2,2,1,
      - input: source('dq_history', 'attempts')
        rows: []
      - input: source('dq_history', 'failing_rows')
        format: csv
        rows: |
          attempt_id,rule_key,row_id
          first,rule,stays
          first,rule,mended
          first,rule,deleted
          sampled,rule,stays
          third,rule,stays
          third,rule,late
      - input: source('dq_history', 'departures')
        rows:
          - {attempt_id: third, rule_key: rule, row_id: mended, is_gone: false}
          - {attempt_id: third, rule_key: rule, row_id: deleted, is_gone: true}
    expect:
      format: csv
      rows: |
        date_key,row_id,life,is_failing,since_date_key
        20260301,stays,new,true,20260301
        20260302,stays,persisting,true,20260301
        20260303,stays,persisting,true,20260301
        20260301,mended,new,true,20260301
        20260302,mended,unknown,false,20260301
        20260303,mended,fixed,false,20260301
        20260301,deleted,new,true,20260301
        20260302,deleted,unknown,false,20260301
        20260303,deleted,gone,false,20260301
        20260303,late,unknown,true,20260303

  - name: a_count_of_clean_rows_stands_until_a_later_rule_contradicts_it
    model: FACT_table_health
    given:
      - input: ref('FACT_standing_result')
        format: csv
        rows: |
          date_key,table_id,attempt_id,has_totals,is_default_check,status,rows_evaluated,rows_failed
          20260301,vendors,a1,true,false,fail,4,1
          20260308,vendors,a1,true,false,fail,4,1
          20260315,vendors,a3,true,false,fail,4,3
          20260301,only_checked,a1,true,true,pass,,
      - input: source('dq_history', 'attempts')
        rows: [{attempt_id: a1, attempt_number: 1, run_date: 2026-03-01, step: scan, status: done}]
      - input: source('dq_history', 'table_results')
        rows: [{attempt_id: a1, table_id: vendors, rows_total: 4, rows_clean: 3}]
    expect:
      format: csv
      rows: |
        date_key,table_id,share_clean,result_date_key,is_outdated
        20260301,vendors,0.75,20260301,false
        20260308,vendors,0.75,20260301,false
        20260315,vendors,0.75,20260301,true

  - name: a_revised_period_wins_and_an_edited_monitor_starts_a_new_series
    model: FACT_metric
    given:
      - input: source('dq_history', 'attempts')
        rows:
          - {attempt_id: first, attempt_number: 1, run_date: 2026-03-02, step: scan, status: done}
          - {attempt_id: second, attempt_number: 2, run_date: 2026-03-03, step: scan, status: done}
          - {attempt_id: broken, attempt_number: 3, run_date: 2026-03-04, step: scan, status: failed}
      - input: source('dq_history', 'metrics')
        format: csv
        rows: |
          attempt_id,rule_key,declaration,segment,period_start,row_count,value,verdict
          first,revised,same,A,2026-03-01,10,10,anomaly
          second,revised,same,A,2026-03-01,12,12,normal
          broken,revised,same,A,2026-03-01,99,99,anomaly
          first,excused,same,A,2026-03-01,5,5,anomaly
          second,excused,same,A,2026-03-01,5,5,normal
          first,edited,old,A,2026-03-01,1,1,anomaly
          second,edited,new,A,2026-03-02,2,2,normal
    expect:
      format: csv
      rows: |
        quality_rule_key,period_date_key,value,is_corrected,value_before_correction
        revised,20260301,12,true,10
        excused,20260301,5,false,
        edited,20260302,2,false,

  - name: a_backfill_does_not_hide_the_decision_of_its_date
    model: FACT_release
    given:
      - input: source('dq_history', 'attempts')
        format: csv
        rows: |
          attempt_id,attempt_number,run_date,step,status,is_backfill
          weekly,1,2026-03-01,release,partial,false
          backfill,2,2026-03-01,release,done,true
      - input: source('dq_history', 'releases')
        format: csv
        rows: |
          attempt_id,table_id,table_name,status
          weekly,vendors,vendors,released
          backfill,vendors,vendors,held
          weekly,broken,broken,released
      - input: source('dq_history', 'loads')
        rows: [{attempt_id: weekly, table_id: broken, error: It could not be built.}]
    expect:
      rows:
        - {table_name: vendors, release_status: released, is_latest: true}
        - {table_name: vendors, release_status: held, is_latest: false}
        - {table_name: broken, release_status: failed, is_latest: true}

  - name: a_rule_counts_once_in_a_week_however_often_it_ran
    model: FACT_trend
    given:
      - input: ref('DIM_DATE')
        rows:
          - {date_key: 20260302, calendar_date: 2026-03-02}
          - {date_key: 20260303, calendar_date: 2026-03-03}
      - input: ref('FACT_standing_result')
        format: csv
        rows: |
          date_key,quality_rule_key,layer,has_totals,is_default_check,score,weight
          20260302,twice,staging,true,false,1,1
          20260303,twice,staging,true,false,0.5,1
          20260303,once,staging,true,false,0.25,1
      - input: ref('FACT_health')
        rows: []
    expect:
      format: csv
      rows: |
        trend_grain,period_date_key,health_level,health
        day,20260302,overall,1
        day,20260302,domain,1
        day,20260302,dimension,1
        day,20260303,overall,0.375
        day,20260303,domain,0.375
        day,20260303,dimension,0.375
        week,20260302,overall,0.5
        week,20260302,domain,0.5
        week,20260302,dimension,0.5
        month,20260301,overall,0.5
        month,20260301,domain,0.5
        month,20260301,dimension,0.5
