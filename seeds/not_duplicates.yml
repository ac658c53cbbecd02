seeds:
  - name: not_duplicates
    description: Pairs of records that look like duplicates, and that their owner knows to be different.
    config:
      quote_columns: true
      # A key keeps its leading zeros.
      column_types: {table_name: string, key: string, other_key: string, reason: string}
    columns:
      - name: table_name
        description: The table that has the rule `has_no_duplicates`.
      - name: key
        description: One record's `row_key` values, joined by `|`.
      - name: other_key
        description: Those of the other record.
      - name: reason
