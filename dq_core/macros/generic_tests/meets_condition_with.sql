{# Each row must meet a condition together with its row in the table `to`, whose columns are written as other.name. A row
   that has none is skipped. One that has several, which differ in those columns, fails. #}
{% test meets_condition_with(model, to, join_on, condition, column_name=none) %}
    {% if not dq_core.dq_arguments_fit(to=to, join_on=join_on, condition=condition) %}
        {{ return('') }}
    {% endif %}
    {% set read, parts = [], [] %}
    {% for part, column in modules.re.findall("(?is)('[^']*'|\\bother[.](\\w+|\"[^\"]+\"|`[^`]+`)|\\w+|.)", condition) %}
        {% do read.append(column) if column and column not in read %}
        {% do parts.append('dq_lookup_other_' ~ read.index(column) if column else part) %}
    {% endfor %}
    {% set keys = dq_core.dq_lookup_keys(join_on) %}
    {% set partners %}
        select * from (
            select
                *,
                count(*) over (partition by {{ keys }}) as dq_lookup_partners,
                row_number() over (partition by {{ keys }} order by {{ keys }}) as dq_lookup_place
            from (
                select distinct {{ dq_core.dq_lookup_keys(dq_core.dq_other_keys(join_on), select=true) }}
                    {%- for column in read %}, {{ column }} as dq_lookup_other_{{ loop.index0 }}{% endfor %}
                from {{ to }}
            ) as different
        ) as placed
        where dq_lookup_place = 1
    {% endset %}
    {% set added = {} %}
    {% for column in read %}
        {% set label = 'dq_there_' ~ modules.re.sub('\\W+', '_', column.strip('"`')) | lower %}
        {% do added.update({label: 'case when dq_lookup_partners = 1 then dq_lookup_other_' ~ loop.index0 ~ ' end'}) %}
    {% endfor %}
    {% do added.update({'dq_partners': 'dq_lookup_partners'}) %}
    {{ dq_core.dq_rows_by_lookup(
        model, join_on, partners, added=added,
        fails='case when dq_lookup_partners > 1 then true when dq_lookup_partners = 1 then not (' ~ parts | join ~ '\n) end'
    ) }}
{% endtest %}
