{# The rows that fail when they are held against a summary of a table. `lookup` is a query with one row for each value
   of `keys`, in dq_lookup_key_0 and so on. `added` has the SQL of further columns of a failing row by their names, such
   as its correction in dq_suggestion. Both it and `fails` may read the lookup's other columns, whose names also start
   with dq_lookup_. dq finds these parts by the words and line breaks around them. The lookup comes first, since
   DuckDB would otherwise take a column that it lacks from the tested table.
   With `is_full`, the lookup's rows that have no partner are judged too. `added` must then have the keys under their own
   names, and a dq_difference that is 'missing here' for those rows. #}
{% macro dq_rows_by_lookup(model, keys, lookup, fails, added={}, is_full=false) -%}
select /* dq_lookup */ {{ 'dq_tested.*' if not is_full }}
{%- for name, sql in added.items() %}{{ '\n, ' if not (is_full and loop.first) }}{{ sql }}
as {{ name }}
{%- endfor %}
from ({{ lookup }}) as dq_lookup
{{ 'full' if is_full else 'right' }} join (select * from {{ model }}) as dq_tested
on {% for key in keys %}{{ ' and ' if not loop.first }}dq_lookup_key_{{ loop.index0 }} = ({{ key }}){% endfor %}
where {{ fails }}
{%- endmacro %}

{# The names of a lookup's keys. With `select`, each follows its SQL. #}
{% macro dq_lookup_keys(keys, select=false) -%}
    {% for key in keys %}{{ ', ' if not loop.first }}{{ key ~ ' as ' if select }}dq_lookup_key_{{ loop.index0 }}{% endfor %}
{%- endmacro %}

{# How far a value may be from `other`, given a number or a share such as '1%'. #}
{% macro dq_allowed_gap(other, tolerance) -%}
    {%- if tolerance is string and tolerance.endswith('%') -%}
        abs({{ other }}) * {{ ('%.12f' | format(tolerance[:-1] | float / 100)).rstrip('0') }}0
    {%- else -%}
        {{ tolerance }}
    {%- endif -%}
{%- endmacro %}

{# The other table's columns in a `join_on`, which is a list, or maps the tested table's names to the other's. #}
{% macro dq_other_keys(join_on) %}
    {{ return(join_on.values() | list if join_on is mapping else join_on) }}
{% endmacro %}
