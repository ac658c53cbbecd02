{# Two CTEs for stored_lives: each rule's `results`, and those `scans` among them by which its rows are followed. #}
{% macro dq_scans_of_lives() -%}
    {%- set rule_history = 'partition by quality_rule_key, key_in_force order by date_key' -%}
    attempted as (
        select
            date_key,
            quality_rule_key,
            attempt_id,
            rows_gone,
            case when result_date_key = date_key then score end as score,
            case when result_date_key = date_key then row_key_columns end as row_key_columns,
            rows_stored = rows_failed and sample_percent is null and window_days is null as lists_all_rows
        from {{ ref('FACT_standing_result') }}
        where latest_status != 'not_run' and scanner is distinct from 'external'
    ),

    results as (
        select
            *,
            -- Only a scan that saw every row and kept every failure can show that a row is fixed.
            score is not null and row_key_columns is not null and lists_all_rows as is_whole,
            -- A result in error has no key. It interrupts the lives of the rows before it.
            {{ dq_core.dq_ignoring_nulls('last_value', 'row_key_columns') }}
                over (partition by quality_rule_key order by date_key)
                as key_in_force
        from attempted
    ),

    scans as (
        select
            date_key,
            quality_rule_key,
            attempt_id,
            key_in_force,
            lead(date_key) over ({{ rule_history }}) as next_date_key,
            {{ dq_core.dq_ignoring_nulls('first_value', 'case when is_whole then date_key end') }} over (
                {{ rule_history }} rows between 1 following and unbounded following
            ) as next_whole_date_key,
            -- After a cap, a sample or a window, a row that was not listed may have been failing all the same.
            coalesce(
                {{ dq_core.dq_ignoring_nulls('last_value', 'case when score is not null then is_whole end') }} over (
                    {{ rule_history }} rows between unbounded preceding and 1 preceding
                ),
                true
            ) as follows_whole_scan,
            row_key_columns
        from results
        where key_in_force is not null
    )
{%- endmacro %}

{# A pre-hook of stored_lives. Retention takes the oldest dates, and so changes only where the remaining lives begin.
   The expired rows go last, so that the next build finishes what one that broke off has begun. #}
{% macro dq_shorten_lives() %}
    {% if not dq_core.dq_is_extended() %}
        {{ return('') }}
    {% endif %}
    {% set expired %}
        select distinct scan_attempt_id from {{ dq_core.dq_history('expiries') }} where part = 'rows'
    {% endset %}
    {% set last_expired %}
        select max(date_key) from {{ this }} where is_failing and seen_attempt_id in ({{ expired }})
    {% endset %}
    {% set last = run_query(last_expired).rows[0][0] %}
    {% if last %}
        {% call statement('since') %}
            merge into {{ this }} as lives
            using (
                select quality_rule_key, row_id, since_date_key, min(date_key) as first_date_key
                from {{ this }}
                where is_failing and since_date_key <= {{ last }} and date_key > {{ last }}
                group by quality_rule_key, row_id, since_date_key
            ) as kept
            on
                lives.quality_rule_key = kept.quality_rule_key
                and lives.row_id = kept.row_id
                and lives.since_date_key = kept.since_date_key
            when matched then update set since_date_key = kept.first_date_key
        {% endcall %}
        {% call statement('life') %}
            merge into {{ this }} as lives
            using (
                with {{ dq_core.dq_scans_of_lives() }}
                select date_key, quality_rule_key from scans where not follows_whole_scan
            ) as doubtful
            on
                lives.quality_rule_key = doubtful.quality_rule_key
                and lives.date_key = doubtful.date_key
                and lives.since_date_key = lives.date_key
                and lives.life != 'unknown'
            when matched then update set life = 'unknown'
        {% endcall %}
        merge into {{ this }} as lives
        using ({{ expired }}) as expired on lives.seen_attempt_id = expired.scan_attempt_id
        when matched then delete
    {% endif %}
{% endmacro %}
