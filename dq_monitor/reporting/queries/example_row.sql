{# Five open and three waived failing rows of each rule's standing result, new ones first. They were masked before they
   were stored. `oldest` is the date of the oldest such result, so that no earlier rows are read. #}
with standing as (
    select result_date_key as date_key, attempt_id, quality_rule_key as rule_key
    from {{ ref('FACT_standing_result') }}
    where date_key = $day_key and rows_stored > 0
),

new_rows as (
    select date_key, quality_rule_key as rule_key, row_id, life
    from {{ ref('FACT_row_life') }}
    where date_key >= $oldest_key and life = 'new'
),

examples as (
    select rule_key, row_id, row_columns, row_values, waiver_reason, waiver_expiry, life is not null as is_new
    from standing
    inner join $results as results using (attempt_id, rule_key)
    inner join $failing_rows as failing using (attempt_id, rule_key)
    left join new_rows using (date_key, rule_key, row_id)
    where results.run_date >= $oldest and failing.run_date >= $oldest
)

select rule_key, row_columns, row_values, waiver_reason, waiver_expiry, is_new
from examples
where true
qualify row_number() over (partition by rule_key, waiver_reason is null order by is_new desc, row_id, row_values)
    <= case when waiver_reason is null then 5 else 3 end
order by waiver_reason is not null, is_new desc, row_id, row_values
