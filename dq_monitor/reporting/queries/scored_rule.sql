{# Each rule of the date with its standing result, the most urgent first. #}
with previous as (
    select quality_rule_key, status, score
    from {{ ref('FACT_data_quality') }}
    where date_key in ($date_keys) and date_key < $day_key and not is_withdrawn and score is not null
    qualify row_number() over (partition by quality_rule_key order by date_key desc) = 1
),

files as (
    select scan_attempt_id, rule_key, file_url, work_list_url
    from $exports as exports
    where scan_attempt_id in (select attempt_id from {{ ref('FACT_standing_result') }} where date_key = $day_key)
    qualify row_number() over (partition by scan_attempt_id, rule_key order by attempt_id desc) = 1
),

scored as (
    select
        results.quality_rule_key as key,
        rule_name as name,
        rule_description as description,
        test_kind,
        results.domain_key as domain,
        results.kpi_dimension_key as dimension,
        results.table_name,
        table_id,
        source_names,
        column_name,
        results.layer,
        coalesce(
            monitor_stage,
            case results.layer when 'bronze' then 'ingestion' when 'gold' then 'distribution' else 'transformation' end
        ) as stage,
        monitor_grain,
        owner,
        how_to_fix,
        is_blocking,
        results.is_default_check,
        results.layer not in ('silver', 'gold') as counts_for_health,

        latest_status,
        {# Only an error's message says more than the standing result's own. #}
        case when latest_status = 'error' then latest_message end as latest_message,
        latest_cause,
        latest_domain_cause,

        case when result_date_key < $day_key then scored_on.calendar_date end as carried_from,
        data_date,
        coalesce(results.status, latest_status) as status,
        results.score,
        score_low,
        score_high,
        threshold,
        weight,
        message,
        sample_percent,
        window_days,
        rows_evaluated,
        rows_failed,
        rows_skipped,
        rows_stored,
        rows_waived,
        {# A failure without a count is one row, and a sample stands for its whole table. #}
        (
            coalesce(nullif(rows_failed, 0), case when results.status = 'fail' then 1 else 0 end)
            - coalesce(rows_waived, 0)
        ) * 1e2 / coalesce(sample_percent, 100) as open_rows,
        case when rows_stored > 0 then file_url end as file_url,
        case when rows_stored > 0 then work_list_url end as work_list_url,

        {# Against the rule's own last score, as FACT_health measures it. #}
        case when result_date_key = $day_key then results.score - previous.score end as score_change,
        case
            when results.score is null or result_date_key < $day_key then null
            when results.status = 'fail' and coalesce(previous.status, 'pass') = 'pass' then 'broke'
            {# Losing the failing rows is no recovery. #}
            when results.status = 'pass' and previous.status = 'fail' and coalesce(lives.rows_gone, 0) = 0
                then 'recovered'
        end as turn,
        row_key_columns is not null as has_key,
        rows_new,
        rows_persisting,
        rows_fixed,
        lives.rows_gone,
        rows_unknown
    from {{ ref('FACT_standing_result') }} as results
    inner join {{ ref('DIM_quality_rule') }} as rules on results.quality_rule_key = rules.quality_rule_key
    left join {{ ref('DIM_DATE') }} as scored_on on results.result_date_key = scored_on.date_key
    left join {{ ref('FACT_row_turnover') }} as lives
        on results.quality_rule_key = lives.quality_rule_key and results.result_date_key = lives.date_key
    left join previous on results.quality_rule_key = previous.quality_rule_key
    left join files on results.attempt_id = files.scan_attempt_id and results.quality_rule_key = files.rule_key
    where results.date_key = $day_key
)

select * from scored
order by
    case status when 'fail' then 1 when 'error' then 2 when 'no_data' then 3 when 'not_run' then 4 else 5 end,
    coalesce(is_blocking and status != 'pass', false) desc,
    counts_for_health desc,
    coalesce(weight, 0) * open_rows desc,
    name,
    key
