sources:
  - name: dq_history
    description: What dq's runs have stored. No model writes here.
    schema: "{{ var('dq_schema_prefix', '') }}DQ_HISTORY"
    tables:
      - name: attempts
        description: One row per step that a run plans, and per try at it that ends. Other rows count only if theirs is complete.
      - name: loads
        description: One row per attempt and table that it loaded or built, or failed to.
      - name: standardizations
        description: One row per attempt and column of a silver or gold table that it built.
      - name: releases
        description: One row per release attempt and gold table.
      - name: labels
        description: One row per scan attempt and domain or dimension.
      - name: rule_definitions
        description: One row per scan attempt and rule of the project, selected or not.
      - name: results
        description: One row per scan attempt and selected rule.
      - name: table_results
        description: One row per scan attempt and table whose row rules were all scored.
      - name: coverages
        description: One row per scan attempt of all rules and table, with or without rules.
      - name: departures
        description: One row per scan attempt, rule and row that failed it before and no longer does.
      - name: external_results
        description: One row per job and rule of a Dataplex scan that dq did not create, stored by the next scan attempt.
      - name: exports
        description: One row per export attempt and file.
      - name: segment_results
        description: One row per scan attempt, rule and segment.
      - name: column_profiles
        description: One row per profile attempt, table and column.
      - name: failure_causes
        description: One row per profile attempt, failing rule and place where its failures gather.
      - name: failing_rows
        description: One row per scan attempt, rule and failing row.
      - name: expiries
        description: One row per scan attempt whose rows, and one whose files, were deleted after their retention.
      - name: metrics
        description: One row per scan attempt and period of a monitor that it found new or changed.
      - name: alerts
        description: One row per alert. These, their closures and feedback count at once.
      - name: findings
        description: One row per open alert and scan that found something new. These count at once too.
      - name: closures
        description: One row per alert that has closed.
      - name: feedback
        description: One row per verdict on an alert, and one more for each period of its incident.
