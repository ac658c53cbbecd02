{# Readers for SAP's notation. Each takes a text column and gives NULL for what is empty or unreadable, so that
   one bad cell cannot break a view. The has_readable_values test finds the unreadable ones.

   The package calls these by their short names where a project has those, so that it follows an edit to them. #}

{# SAP has no NULL: an empty field is blank. Any other text stays exactly as it is. #}
{% macro dq_sap_text(column) -%}
    case when {{ dq_core.dq_trim(column) }} != '' then {{ column }} end
{%- endmacro %}

{# YYYYMMDD, or YYYY-MM-DD as SuccessFactors writes it. The engines guess at other forms, each in its own way. #}
{% macro dq_sap_date(column) -%}
    {%- set form = dq_core.dq_string('^([0-9]{4})-?([0-9]{2})-?([0-9]{2})$') -%}
    case
        when {{ dq_core.dq_matches(column, form) }} and {{ column }} not like '0000%'
            then {{ dq_core.dq_try_date(dq_core.dq_replace_matches(column, form, dq_core.dq_string('\\1-\\2-\\3'))) }}
    end
{%- endmacro %}

{# A number with a decimal point and no grouping. The minus sign may come first or, as in 12.50-, last. #}
{% macro dq_sap_number(column, decimals=2) -%}
    {%- set trimmed = dq_core.dq_trim(column) -%}
    case
        when {{ dq_core.dq_matches(trimmed, dq_core.dq_string('^-?[0-9]+([.][0-9]+)?$')) }}
            then {{ dq_core.dq_try_decimal(trimmed, decimals) }}
        when {{ dq_core.dq_matches(trimmed, dq_core.dq_string('^[0-9]+([.][0-9]+)?-$')) }}
            then -{{ dq_core.dq_try_decimal('replace(' ~ trimmed ~ ", '-', '')", decimals) }}
    end
{%- endmacro %}

{# A key as SAP stores it: digits alone get zeros in front. Any other text, and a longer number, stays as it is. #}
{% macro dq_sap_alpha(column, length=10) -%}
    {%- set trimmed = dq_core.dq_trim(column) -%}
    case
        {#- Most keys are padded already, and skip the slower pattern. #}
        when length({{ column }}) = {{ length }} and {{ trimmed }} = {{ column }} then {{ column }}
        when {{ dq_core.dq_matches(trimmed, dq_core.dq_string('^[0-9]{1,' ~ length ~ '}$')) }}
            then lpad({{ trimmed }}, {{ length }}, '0')
        else {{ column }}
    end
{%- endmacro %}

{# A stored amount as it really is. SAP stores every currency with two decimals, so 1234 yen are 12.34.
   `currency_decimals` is SQL for TCURX.CURRDEC, which is NULL for a currency that has the usual two. #}
{% macro dq_sap_amount(amount, currency_decimals) -%}
    {%- set factor -%}
        case coalesce(trim(cast({{ currency_decimals }} as {{ dbt.type_string() }})), '2')
            when '0' then '100' when '1' then '10' when '2' then '1'
            when '3' then '0.1' when '4' then '0.01' when '5' then '0.001'
        end
    {%- endset -%}
    (({{ amount }}) * {{ dq_core.dq_try_decimal(factor, 3) }})
{%- endmacro %}
