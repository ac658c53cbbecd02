{# Every date's totals, in the order of the seeds, with each total after its parts. #}
select calendar_date, domain_key as domain, domain_title, kpi_dimension_key as dimension,
    health, health_change, rules_passed, rules_scored, rules_total, rules_sampled, rules_carried,
    share_clean, share_clean_change, checks_failed, tables_unmeasured, tables_sampled
from {{ ref('FACT_health') }} as totals
inner join {{ ref('DIM_DATE') }} as days using (date_key)
left join {{ ref('DIM_domain') }} as domains using (domain_key)
left join {{ ref('DIM_kpi_dimension') }} as dimensions using (kpi_dimension_key)
order by date_key, domain_sort_order nulls last, domain_name, kpi_dimension_sort_order nulls last
