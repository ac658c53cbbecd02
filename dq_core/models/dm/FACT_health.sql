{{ config(materialized=dq_core.dq_table()) }}

with results as (
    select
        *,
        -- Against the rule's own last score, so that a deleted rule is no progress.
        score - {{ dq_core.dq_ignoring_nulls('last_value', 'score') }} over (
            partition by quality_rule_key order by date_key rows between unbounded preceding and 1 preceding
        ) as score_change
    from ({{ dq_core.dq_counted_results() }}) as counted
),

members as (
    {{ dq_core.dq_at_each_level('results') }}
),

by_rules as (
    select
        date_key,
        health_level,
        group_domain_key,
        group_dimension_key,
        -- Rounded, since the order of a sum changes its last digits.
        round(sum(weight * score) / nullif(sum(case when score is not null then weight end), 0), 12)
            as health,
        round(
            sum(weight * score_change) / nullif(sum(case when score_change is not null then weight end), 0),
            12
        ) as health_change,
        count(case when not is_default_check and status = 'pass' then 1 end) as rules_passed,
        count(case when not is_default_check then score end) as rules_scored,
        count(case when not is_default_check then 1 end) as rules_total,
        count(case when not is_default_check and result_date_key < date_key then score end) as rules_carried,
        count(case when not is_default_check and is_missing then 1 end) as rules_missing,
        count(sample_percent) as rules_sampled,
        -- Failures that no share of clean rows can show.
        count(case when status = 'fail' and (rows_evaluated is null or table_id is null) then 1 end)
            as checks_failed
    from members
    group by date_key, health_level, group_domain_key, group_dimension_key
),

-- A source and the views built on it alone count once, with the lowest of their shares.
origins as (
    select
        members.date_key,
        members.health_level,
        members.group_domain_key,
        tables.origin_id,
        count(tables.result_date_key) < count(*) as is_unmeasured,
        count(case when tables.is_outdated then 1 end) > 0 as is_outdated,
        case when count(tables.result_date_key) = count(*) then min(tables.share_clean) end as share_clean,
        count(case when tables.is_sampled then 1 end) > 0 as is_sampled,
        count(case when members.is_missing or (members.score < 1 and members.rows_evaluated > 0) then 1 end)
        > 0 as may_be_bad
    from members
    inner join {{ ref('FACT_table_health') }} as tables
        on members.date_key = tables.date_key and members.table_id = tables.table_id
    where members.health_level != 'dimension' and not members.is_default_check
    group by members.date_key, members.health_level, members.group_domain_key, tables.origin_id
),

dates as (
    select
        date_key,
        lead(date_key) over (order by date_key) as next_date_key
    from results
    group by date_key
),

-- A table's share rises when a failing rule is deleted or judges no row any more, and that is no progress.
lost_rules as (
    select distinct
        dates.next_date_key as date_key,
        results.origin_id
    from results
    inner join dates on results.date_key = dates.date_key
    left join results as later
        on dates.next_date_key = later.date_key and results.quality_rule_key = later.quality_rule_key
    where results.score < 1 and results.rows_evaluated > 0 and later.score is null
),

changed_origins as (
    select
        origins.*,
        case
            when lost_rules.origin_id is null
                then
                    origins.share_clean
                    - {{ dq_core.dq_ignoring_nulls('last_value', 'origins.share_clean') }} over (
                        partition by origins.health_level, origins.group_domain_key, origins.origin_id
                        order by origins.date_key rows between unbounded preceding and 1 preceding
                    )
        end as share_change
    from origins
    left join lost_rules
        on origins.date_key = lost_rules.date_key and origins.origin_id = lost_rules.origin_id
),

by_tables as (
    select
        date_key,
        health_level,
        group_domain_key,
        -- A mean that leaves out a table with failing rows would flatter.
        case
            when count(case when is_unmeasured and may_be_bad then 1 end) = 0 then round(avg(share_clean), 12)
        end as share_clean,
        round(avg(share_change), 12) as share_clean_change,
        count(share_clean) as tables_measured,
        count(case when is_unmeasured or is_outdated then 1 end) as tables_unmeasured,
        count(case when is_sampled then 1 end) as tables_sampled
    from changed_origins
    group by date_key, health_level, group_domain_key
)

select
    by_rules.date_key,
    by_rules.health_level,
    by_rules.group_domain_key as domain_key,
    by_rules.group_dimension_key as kpi_dimension_key,
    case when by_rules.rules_missing = 0 then by_rules.health end as health,
    by_rules.health_change,
    case
        when by_rules.rules_missing = 0 then 1e0 * by_rules.rules_passed / nullif(by_rules.rules_scored, 0)
    end as share_passed,
    by_rules.rules_passed,
    by_rules.rules_scored,
    by_rules.rules_total,
    by_rules.rules_sampled,
    by_rules.rules_carried,
    by_tables.share_clean,
    by_tables.share_clean_change,
    by_rules.checks_failed,
    coalesce(by_tables.tables_measured, 0) as tables_measured,
    coalesce(by_tables.tables_unmeasured, 0) as tables_unmeasured,
    coalesce(by_tables.tables_sampled, 0) as tables_sampled
from by_rules
left join by_tables
    on
        by_rules.date_key = by_tables.date_key
        and by_rules.health_level = by_tables.health_level
        and coalesce(by_rules.group_domain_key, '') = coalesce(by_tables.group_domain_key, '')
where by_rules.rules_total > 0 or by_rules.checks_failed > 0
