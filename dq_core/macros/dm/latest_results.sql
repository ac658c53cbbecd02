{# Which stored result counts for a rule on a date.

   The DM models use these macros, and so does Python, which needs the answer before DM is built: see
   dq_monitor/history/data_model.py. So they may call only each other and dq_history(). #}

{# The attempts at some steps whose rows count. A partial attempt ran to its end, with failures in some tables or rules. #}
{% macro dq_complete_attempts(steps) -%}
    select
        attempt_id,
        attempt_number,
        run_date,
        grain,
        is_backfill,
        {{ dq_core.dq_date_key('run_date') }} as date_key
    from {{ dq_core.dq_history('attempts') }}
    where step in ('{{ steps | join("', '") }}') and status in ('done', 'partial')
{%- endmacro %}

{# The release step scans the gold tables, and the profile step has a check of its own. #}
{% macro dq_complete_scans() -%}
    {{ dq_core.dq_complete_attempts(['scan', 'scan_gold', 'scan_profile']) }}
{%- endmacro %}

{# 2026-03-01 as 20260301. #}
{% macro dq_date_key(day) -%}
    extract(year from {{ day }}) * 10000 + extract(month from {{ day }}) * 100 + extract(day from {{ day }})
{%- endmacro %}

{# The scan that says which rules the project had on each date: its last one, but a backfill or a run of monitors only
   where there is no other. A backfill comes from a later state of the project, which must not change the past. #}
{% macro dq_defining_scans() -%}
    select * from ({{ dq_core.dq_complete_scans() }}) as complete
    where true
    qualify
        row_number() over (
            partition by date_key order by grain is not null, coalesce(is_backfill, false), attempt_number desc
        ) = 1
{%- endmacro %}

{# Each date's rules, selected or not, as they were defined then. A later scan of the date adds those that it ran. #}
{% macro dq_listed_rules() -%}
    select
        scans.date_key,
        definitions.*
    from ({{ dq_core.dq_complete_scans() }}) as scans
    inner join ({{ dq_core.dq_defining_scans() }}) as defining on scans.date_key = defining.date_key
    inner join {{ dq_core.dq_history('rule_definitions') }} as definitions on scans.attempt_id = definitions.attempt_id
    left join {{ dq_core.dq_history('results') }} as results
        on definitions.attempt_id = results.attempt_id and definitions.rule_key = results.rule_key
    where
        scans.attempt_number = defining.attempt_number
        or (scans.attempt_number > defining.attempt_number and results.rule_key is not null)
    qualify row_number() over (partition by scans.date_key, definitions.rule_key order by scans.attempt_number) = 1
{%- endmacro %}

{# The latest result wins. Adds two columns to a table of results that has run_date, rule_key, attempt_number, status
   and window_days:

   - is_latest: whether it is the rule's last result of its date, be it an error or not.
   - stands_until: it is the rule's standing result on each date from run_date up to, but without, this one.
     For a result that never stands, the two dates are the same. #}
{% macro dq_ranked_results(results) -%}
    select
        *,
        row_number() over (partition by run_date, rule_key order by attempt_number desc) = 1 as is_latest,
        case
            when not is_evaluated then run_date
            else coalesce(
                lead(run_date) over (partition by rule_key, is_evaluated order by run_date, attempt_number),
                cast('9999-12-31' as date)
            )
        end as stands_until
    from (
        select
            *,
            -- An empty window means that no recent rows have come, and not that the failing ones are fixed.
            coalesce(status != 'error' and (status != 'no_data' or window_days is null), false) as is_evaluated
        from {{ results }}
    ) as judged_results
{%- endmacro %}
