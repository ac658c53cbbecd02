{# The failing rows of all work lists, sheet by sheet. `sheet` gives each listed result its sheet's number.
   The most urgent record comes first, with all its failing rows together. Waived rows add nothing to its urgency.
   `record` is a row's id, or that of its group of duplicates. #}
with rules as (
    select attempt_id, rule_key, rule_name, weight, $sheet as sheet,
        case when is_blocking then 3 when severity = 'error' then 2 else 1 end as urgency
    from $rule_definitions as definitions
    where run_date = $day
),

lives as (
    {% if with_row_history %}
    select quality_rule_key as rule_key, row_id, since_date_key, life
    from {{ ref('FACT_row_life') }}
    where date_key = $day_key and is_failing
    {% else %}
    select '' as rule_key, '' as row_id, 0 as since_date_key, '' as life
    {% endif %}
),

listed as (
    select sheet, rule_key, rule_name, row_id, row_values, waiver_reason, waiver_expiry, since_date_key, life,
        $record as record_id,
        case when waiver_reason is null then urgency else 0 end as open_urgency,
        case when waiver_reason is null then weight else 0 end as open_weight
    from $failing_rows as failing
    inner join rules using (attempt_id, rule_key)
    left join lives using (rule_key, row_id)
    where run_date = $day and sheet is not null
),

by_record as (
    select *,
        max(open_urgency) over same_record as record_urgency,
        round(sum(open_weight) over same_record, 6) as record_weight,
        min(case when waiver_reason is null then since_date_key end) over same_record as record_since,
        min(case when waiver_reason is null then rule_name end) over same_record as record_rule
    from listed
    window same_record as (partition by sheet, record_id)
),

ranked as (
    select *, row_number() over (
        partition by sheet
        order by record_urgency desc, record_weight desc, record_since nulls last, record_rule nulls last, record_id, row_id,
            open_urgency desc, open_weight desc, rule_name, rule_key, row_values
    ) as place
    from by_record
)

select sheet, place, rule_key, row_id, row_values, waiver_reason, life, waiver_expiry, since_date_key
from ranked
where place <= $rows_per_sheet
