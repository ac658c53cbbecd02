{# The domains that have rules on the date, and all dimensions. #}
select 'domain' as kind, domain_key as name, domain_title as title, domain_description as description,
    domain_sort_order as sort_order
from {{ ref('DIM_domain') }}
where domain_key in (select domain_key from {{ ref('FACT_standing_result') }} where date_key = $day_key)
union all
select 'dimension', kpi_dimension_key, kpi_dimension_title, kpi_dimension_description, kpi_dimension_sort_order
from {{ ref('DIM_kpi_dimension') }}
order by sort_order, name
