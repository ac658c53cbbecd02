{# Whether a test's arguments have the shapes that their names call for. If not, the test fails to compile, with a
   message. While dbt only parses, the answer is just false, since an error then would stop the whole project. #}
{% macro dq_arguments_fit() %}
    {% for name, value in kwargs.items() %}
        {% set wanted = dq_core.dq_shape_wanted(name, value) %}
        {% if wanted and execute %}
            {% set found = 'missing' if value is undefined or value is none else (value | string or 'empty') %}
            {{ exceptions.raise_compiler_error('The argument `' ~ name ~ '` must be ' ~ wanted ~ ', but is ' ~ found ~ '.') }}
        {% elif wanted %}
            {{ return(false) }}
        {% endif %}
    {% endfor %}
    {{ return(true) }}
{% endmacro %}

{# The shape that an argument must have, in words, or none if the value has it. It goes by the name, and takes any
   name that it does not list for a column. #}
{% macro dq_shape_wanted(name, value) %}
    {% set is_text = value is string and value | trim %}
    {% set is_number = value is number and value is not boolean %}
    {% if name in ('within', 'per', 'dates', 'numbers', 'columns', 'join_on') %}
        {% set is_renaming = name in ('columns', 'join_on') and value is mapping and value.is_cte is undefined %}
        {% set names = (value | list + value.values() | list) if is_renaming else value %}
        {% set is_list = names is defined and names is sequence and names is not string and names is not mapping %}
        {% set fits = is_list and names | select('string') | select | list == names | list %}
        {{ return(none if fits and (names or name not in ('per', 'columns', 'join_on')) else 'a list of columns, as in [a, b]') }}
    {% elif name in ('allowed', 'values') %}
        {% set is_list = value is sequence and value is not string and value is not mapping %}
        {{ return(none if is_list and value | select('string') | list == value | list else "a list of texts in quotes, as in ['a', 'b']") }}
    {% elif name in ('to', 'source_table') %}
        {{ return(none if is_text or (value is mapping and value.is_cte is defined) else "a table, as in ref('orders')") }}
    {% elif name == 'days' %}
        {{ return(none if (is_number and value is integer) or is_text else 'a whole number') }}
    {% elif name == 'tolerance' and is_text and value.endswith('%') %}
        {{ return(none if modules.re.fullmatch('[0-9]+([.][0-9]+)? ?%', value) else 'a number, or a share as in 0.5%') }}
    {% elif name in ('tolerance', 'factor', 'share') %}
        {{ return(none if is_number or is_text else 'a number') }}
    {% elif name == 'tolerances' %}
        {% set unfit = [] %}
        {% for one in (value.values() if value is mapping else [none]) %}
            {% set form = '[0-9]+([.][0-9]+)? ?%|[0-9]+ (second|minute|hour|day)s?' if one is string else '[0-9][0-9.e+-]*' %}
            {% do unfit.append(one) if not (one is string or one is number) or not modules.re.fullmatch(form, one | string) %}
        {% endfor %}
        {{ return('a tolerance for each column, as in {a: 0.01, b: 1%, c: 5 minutes}' if unfit else none) }}
    {% elif name == 'pattern' %}
        {{ return(none if is_number or is_text else 'a pattern in quotes') }}
    {% elif name.endswith('_condition') %}
        {{ return(none if value is none or value is string else 'SQL in quotes') }}
    {% endif %}
    {{ return(none if is_text else 'SQL in quotes' if name in ('condition', 'query', 'amount') else 'one column') }}
{% endmacro %}
