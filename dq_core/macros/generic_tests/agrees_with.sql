{# Each record must be in both tables, once in `to`, and have the same values in the `columns`. NULL equals NULL. A record
   with a NULL in its key has no partner. #}
{% test agrees_with(model, to, join_on, columns, tolerances={}, to_condition=none, column_name=none) %}
    {% if not dq_core.dq_arguments_fit(to=to, join_on=join_on, columns=columns, tolerances=tolerances, to_condition=to_condition) %}
        {{ return('') }}
    {% endif %}
    {% for name in tolerances if name not in columns and execute %}
        {{ exceptions.raise_compiler_error('The argument `tolerances` names ' ~ name ~ ', which is not among the `columns`.') }}
    {% endfor %}

    {% set added, pairs, differences, names, values = {}, [], [], [], {} %}
    {% for key in join_on %}
        {% do added.update({key: 'coalesce(' ~ key ~ ', dq_lookup_key_' ~ loop.index0 ~ ')'}) %}
        {% do pairs.append(key ~ ', dq_lookup_key_' ~ loop.index0) %}
    {% endfor %}
    {% for column in columns %}
        {% set other, label = 'dq_lookup_other_' ~ loop.index0, modules.re.sub('\\W+', '_', column.strip('"`')) %}
        {% set label = label ~ '_' ~ loop.index if 'dq_here_' ~ label in values else label %}
        {% set differs = dq_core.dq_differs(column, other, tolerances.get(column)) %}
        {% do pairs.append(column ~ ', ' ~ other) %}
        {# Lineage knows that a test for NULL shows no value, so the verdict on a sensitive column is not masked. #}
        {% do differences.append('(case when ' ~ differs ~ ' then 1 end) is not null') %}
        {% do names.append('case when ' ~ differences[-1] ~ " then ', " ~ label ~ "' else '' end") %}
        {# Where the two agree, either would give the other away. So each is made of both, and masked if one is sensitive. #}
        {% do values.update({
            'dq_here_' ~ label: 'case when ' ~ differs ~ ' then ' ~ column ~ ' end',
            'dq_there_' ~ label: 'case when ' ~ differs ~ ' then ' ~ other ~ ' end',
        }) %}
    {% endfor %}
    {% set difference -%}
        case
            when dq_lookup_found is null then 'missing there'
            when {{ join_on | first }} is null then 'missing here'
            when dq_lookup_repeated is not null then 'repeated there'
            when {{ differences | join(' or ') }} then 'different'
        end
    {%- endset %}
    {% do added.update({
        'dq_difference': difference,
        'dq_columns': 'case when ' ~ difference ~ " = 'different' then substr(" ~ names | join(' || ') ~ ', 3) end',
    }) %}
    {% do added.update(values) %}

    {# To compare a text with a number or a date, an engine may round it, or take it for NULL. `greatest` refuses. #}
    {% set types_fit = '(true or greatest(' ~ pairs | join(') is null or greatest(') ~ ') is null)' %}
    {{ dq_core.dq_rows_by_lookup(
        model, join_on, dq_core.dq_records_of(to, join_on, columns, to_condition),
        fails=types_fit ~ ' and ' ~ difference ~ ' is not null', added=added, is_full=true
    ) }}
{% endtest %}

{# Whether two values are further apart than a tolerance such as 0.01, '1%' or '5 minutes'. It is never NULL. #}
{% macro dq_differs(own, other, tolerance) -%}
    {%- set gap, words = 'abs((' ~ own ~ ') - ' ~ other ~ ')', (tolerance | string).split() -%}
    {%- set is_close -%}
        {%- if tolerance is number -%}
            {{ gap }} <= {{ tolerance }}
        {%- elif words[-1].endswith('%') -%}
            {#- Any number would be within a share of infinity. -#}
            {{ gap }} <= {{ dq_core.dq_allowed_gap(other, tolerance) }} and {{ other }} - {{ other }} = 0
        {%- elif tolerance -%}
            {%- set span = "interval '" ~ words[0] ~ "' " ~ words[1].rstrip('s') -%}
            ({{ own }}) <= {{ other }} + {{ span }} and {{ other }} <= ({{ own }}) + {{ span }}
        {%- endif -%}
    {%- endset -%}
    (({{ own }}) is distinct from {{ other }}){{ ' and not coalesce(' ~ is_close ~ ', false)' if tolerance }}
{%- endmacro %}

{# The other table as a lookup. A repeated key has one row, with no values. Grouping only the keys takes far less memory
   than grouping whole rows, and works for values of any type. #}
{% macro dq_records_of(to, join_on, columns, to_condition) %}
    {% set keys = dq_core.dq_lookup_keys(join_on) %}
    {% set names = keys.split(', ') %}
    {% set records %}
        select {{ dq_core.dq_lookup_keys(dq_core.dq_other_keys(join_on), select=true) }}
            {%- for column in dq_core.dq_other_keys(columns) %}, {{ column }} as dq_lookup_other_{{ loop.index0 }}{% endfor %}
        from {{ to }}
        {% if to_condition %}where true and {{ to_condition }}{% endif %}
    {% endset %}
    with dq_repeated as (
        select {{ keys }} from ({{ records }}) as records
        where {{ names | join(' is not null and ') }} is not null
        group by {{ keys }} having count(*) > 1
    )
    select records.*, true as dq_lookup_found, cast(null as boolean) as dq_lookup_repeated
    from ({{ records }}) as records
    where not exists (select 1 from dq_repeated where {{ dq_core.dq_same_key('dq_repeated', 'records', names) }})
    union all
    select {{ keys }}{{ ', null' * columns | length }}, true, true from dq_repeated
{% endmacro %}
