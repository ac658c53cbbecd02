-- It is as long as all stored rows together, so a run adds only its own dates. See macros/dm/incremental.sql.
-- dq empties it when it masks stored rows or removes a date. Spark, which cannot delete, builds it all.
{{ config(
    schema=var('dq_schema_prefix', '') ~ 'DQ_HISTORY',
    materialized='dq_table' if target.type == 'spark' else 'incremental',
    pre_hook=['{{ dq_core.dq_delete_dates_to_build() }}', '{{ dq_core.dq_shorten_lives() }}'],
    cluster_by=['date_key'],
) }}

{% set first_date = dq_core.dq_first_date_to_build().isoformat() %}
{% set first_date_key = first_date | replace('-', '') | int %}

with {{ dq_core.dq_scans_of_lives() }},

-- The copies of a duplicated key share one life.
listed as (
    select
        scans.date_key,
        scans.quality_rule_key,
        failing.row_id,
        count(*) as row_count,
        min(failing.waiver_reason) as waiver_reason,
        min(failing.waiver_expiry) as waiver_expiry,
        cast(null as bigint) as known_since_date_key
    from scans
    inner join {{ dq_core.dq_history('failing_rows') }} as failing
        on scans.attempt_id = failing.attempt_id and scans.quality_rule_key = failing.rule_key
    where scans.row_key_columns is not null
    {% if dq_core.dq_is_extended() %}
        and failing.run_date >= cast('{{ first_date }}' as date)
    {% endif %}
    group by scans.date_key, scans.quality_rule_key, failing.row_id
    {% if dq_core.dq_is_extended() %}
        union all
        -- The lives that no whole scan has ended go on.
        select
            earlier.date_key,
            earlier.quality_rule_key,
            earlier.row_id,
            earlier.row_count,
            earlier.waiver_reason,
            earlier.waiver_expiry,
            earlier.since_date_key
        from {{ this }} as earlier
        inner join scans on earlier.date_key = scans.date_key and earlier.quality_rule_key = scans.quality_rule_key
        where
            earlier.is_failing
            and scans.date_key < {{ first_date_key }}
            and scans.next_date_key is not null
            and coalesce(scans.next_whole_date_key >= {{ first_date_key }}, true)
    {% endif %}
),

sightings as (
    select
        listed.*,
        scans.attempt_id,
        scans.key_in_force,
        scans.next_date_key,
        scans.next_whole_date_key,
        scans.follows_whole_scan
    from listed
    inner join scans on listed.date_key = scans.date_key and listed.quality_rule_key = scans.quality_rule_key
),

linked as (
    select
        *,
        lead(date_key) over row_history as seen_again_date_key,
        -- It was failing before, and no whole scan has cleared it since.
        lag(date_key) over row_history is not null
        and coalesce(lag(next_whole_date_key) over row_history >= date_key, true) as persists
    from sightings
    window row_history as (partition by quality_rule_key, key_in_force, row_id order by date_key)
),

dated as (
    select
        *,
        max(coalesce(known_since_date_key, case when not persists then date_key end)) over (
            partition by quality_rule_key, key_in_force, row_id order by date_key
        ) as since_date_key
    from linked
),

-- A sighting tells of its own date, and may tell of the next scan and of the next whole one.
moments as (
    select 'seen' as moment
    union all
    select 'next' as moment
    union all
    select 'next_whole' as moment
),

lives as (
    select
        dated.*,
        moments.moment,
        case moments.moment
            when 'seen' then dated.date_key
            when 'next' then nullif(dated.next_date_key, dated.next_whole_date_key)
            else dated.next_whole_date_key
        end as life_date_key
    from dated
    cross join moments
)

select
    lives.life_date_key as date_key,
    lives.quality_rule_key,
    lives.row_id,
    case
        when lives.moment = 'next' then 'unknown'
        when lives.moment = 'seen' and lives.persists then 'persisting'
        when lives.moment = 'seen' and lives.follows_whole_scan then 'new'
        when lives.moment = 'seen' then 'unknown'
        when departures.is_gone then 'gone'
        -- Scans in the history's first format did not look for the row.
        when not departures.is_gone or results.rows_gone is null then 'fixed'
        else 'unknown'
    end as life,
    lives.moment = 'seen' as is_failing,
    lives.since_date_key,
    lives.row_count,
    case when lives.moment = 'seen' then lives.waiver_reason end as waiver_reason,
    case when lives.moment = 'seen' then lives.waiver_expiry end as waiver_expiry,
    lives.attempt_id as seen_attempt_id,
    cast(null as {{ dbt.type_string() }}) as basis
from lives
inner join results
    on lives.life_date_key = results.date_key and lives.quality_rule_key = results.quality_rule_key
left join {{ dq_core.dq_history('departures') }} as departures
    on
        results.attempt_id = departures.attempt_id
        and lives.quality_rule_key = departures.rule_key
        and lives.row_id = departures.row_id
where
    lives.life_date_key >= {{ first_date_key }}
    and coalesce(lives.life_date_key < lives.seen_again_date_key, true)
union all
select
    date_key,
    null as quality_rule_key,
    null as row_id,
    null as life,
    null as is_failing,
    null as since_date_key,
    null as row_count,
    null as waiver_reason,
    null as waiver_expiry,
    null as seen_attempt_id,
    basis
from ({{ dq_core.dq_date_bases() }}) as bases
where date_key >= {{ first_date_key }}
