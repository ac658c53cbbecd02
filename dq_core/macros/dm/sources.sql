{# A table of the history. Before the first `dq run` there is none, and `dbt build` then makes an empty DM. #}
{% macro dq_history(name) %}
    {% set stored = source('dq_history', name) %}
    {% set is_building = execute and flags.WHICH in ('build', 'run') and model.resource_type == 'model' %}
    {% if not is_building or load_relation(stored) %}
        {{ return(stored) }}
    {% endif %}
    {# A history that this account may not list looks missing too, and must not empty DM. #}
    {% if load_relation(this) and run_query('select 1 from ' ~ this ~ ' limit 1').rows %}
        {{ return(stored) }}
    {% endif %}
    {% set types = {
        'int': dbt.type_bigint(), 'float': dbt.type_float(), 'bool': dbt.type_boolean(),
        'date': 'date', 'datetime': dbt.type_timestamp(), '': dbt.type_string(),
    } %}
    {% set columns = [] %}
    {% for column in ['attempt_id', 'run_date:date'] + dq_core.dq_history_columns()[name].split() %}
        {% set column_name, _, kind = column.partition(':') %}
        {% do columns.append('cast(null as ' ~ types[kind] ~ ') as ' ~ column_name) %}
    {% endfor %}
    {{ return('(select ' ~ columns | join(', ') ~ ' limit 0)') }}
{% endmacro %}

{# Each table's columns, with the type of those that are not text. A test holds them against history/records.py. #}
{% macro dq_history_columns() %}
    {{ return({
        'attempts': 'attempt_number:int run_number:int step status message started_at:datetime ended_at:datetime
            grain is_backfill:bool output_url',
        'loads': 'table_id ended_at:datetime error rows_in_source:int rows_loaded:int rows_rejected:int
            cells_rejected:int load_kind declaration notes extract_date:date data_date:date changed_on:date
            fingerprint loaded_for:date file_count:int ends_with_line_break:bool has_shrunk:bool',
        'standardizations': 'table_name layer built_at:datetime column_position:int column_name rule_name reason operations
            is_masked:bool is_protected:bool cells:int cells_changed:int values_for_review:int',
        'releases': 'table_id table_name decided_at:datetime status hold_reason override_reason overridden_by',
        'labels': 'kind name title description sort_order:int',
        'rule_definitions': 'rule_key rule_name description test_kind table_name column_name domain dimension layer owner
            severity threshold:float weight:float how_to_fix is_blocking:bool baseline_rule_key
            monitor_stage monitor_grain table_id origin_id source_names is_default_check:bool terms',
        'results': 'rule_key status rows_evaluated:int rows_failed:int rows_skipped:int score:float message
            rows_stored:int row_columns row_key rows_waived:int sample_percent:float score_low:float
            score_high:float window_days:int has_recovered:bool scanner data_date:date changed_on:date
            fingerprint rows_gone:int cause domain_cause has_open_incident:bool is_learning:bool',
        'table_results': 'table_id rows_total:int rows_clean:int is_sampled:bool data_date:date',
        'coverages': 'table_id table_name domain has_rules:bool columns_total:int columns_tested:int',
        'departures': 'rule_key row_id failed_on:date is_gone:bool',
        'external_results': 'job_id started_at:datetime scanned_on:date rule_key rule_name description test_kind table_name
            column_name domain dimension threshold:float status rows_evaluated:int rows_failed:int
            rows_skipped:int score:float sample_percent:float message',
        'exports': 'scan_attempt_id rule_key file_url work_list_url',
        'segment_results': 'rule_key segment_by segment rows_evaluated:int rows_failed:int rows_skipped:int',
        'column_profiles': 'table_id table_name column_position:int column_name data_type rows_profiled:int
            sample_percent:float rows_filled:int distinct_count:int gross_change min_value lower_quartile median
            upper_quartile max_value common_values common_shapes lost_value rows_sized:int log_mean:float
            log_deviation:float',
        'failure_causes': 'scan_attempt_id rule_key table_id cause_rank:int column_name value is_since:bool
            rows_failed:int rows_evaluated:int is_estimate:bool description',
        'failing_rows': 'rule_key row_id row_values waiver_reason waiver_expiry:date',
        'expiries': 'scan_attempt_id part deleted_at:datetime',
        'metrics': 'rule_key declaration segment period_start row_count:int value:float buckets verdict
            expected:float lower_bound:float upper_bound:float judged_on:date',
        'alerts': 'alert_number:int rule_key rule_name table_name cause_table_name domain owner opened_at:datetime
            opened_on:date message how_to_fix file_url',
        'findings': 'alert_number:int rule_key found_at:datetime found_on:date description message file_url
            escalation told_sizes',
        'closures': 'alert_number:int closed_at:datetime closed_on:date reason',
        'feedback': 'alert_number:int rule_key verdict note given_by given_at:datetime segment period_start',
    }) }}
{% endmacro %}
