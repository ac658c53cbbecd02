{# Each rule's results on the given dates. #}
select quality_rule_key, date_key, status,
    {# The page works out such a score itself, to the last digit. They would be a fifth of the file. #}
    nullif(score, 1e0 * (rows_evaluated - rows_failed) / nullif(rows_evaluated, 0)) as score,
    rows_evaluated, rows_failed, rows_new, rows_persisting, rows_fixed, rows_gone, rows_unknown, sample_percent
from {{ ref('FACT_data_quality') }} as results
left join {{ ref('FACT_row_turnover') }} as lives using (date_key, quality_rule_key)
where date_key in ($date_keys) and not is_withdrawn
order by quality_rule_key, date_key
