{# The rule for a column, with the reason, or none. docs/cleaning.md states the order. #}
{% macro dq_choose_rule(rules, subject, column) %}
    {% set fitting = dq_core.dq_fitting_rules(rules, subject, column) %}
    {% if not fitting %}
        {{ return(none) }}
    {% endif %}
    {% set closest = fitting | selectattr('rank', 'eq', fitting | map(attribute='rank') | max) | list %}
    {% set winners = [] %}
    {% for one in closest %}
        {% set is_beaten = [] %}
        {% for other in closest if one.pattern in other.pattern %}
            {% do is_beaten.append(other.pattern != one.pattern or (other.rule.types and not one.rule.types)) %}
        {% endfor %}
        {% do winners.append(one) if not is_beaten | select | list %}
    {% endfor %}
    {% if winners[1:] %}
        {{ dq_core.dq_refuse_rules(
            winners | map(attribute='rule') | list,
            'they tie for the column ' ~ column.name ~ ' of ' ~ subject.names[-1] ~ '. Remove one, or add a more specific rule.'
        ) }}
    {% endif %}
    {% set winner = winners[0] %}
    {% for loser in fitting if dq_core.dq_has_step(loser.rule, ['mask', 'hash']) and not dq_core.dq_has_step(winner.rule, ['mask', 'hash', 'keep']) %}
        {{ dq_core.dq_refuse_rules(
            [winner.rule, loser.rule],
            winner.rule.name ~ ' would leave ' ~ column.name ~ ' of ' ~ subject.names[-1] ~ ' in the clear. Add mask or hash to it, or `keep` if that is meant.'
        ) }}
    {% endfor %}
    {% set losers = fitting | map(attribute='rule.name') | reject('eq', winner.rule.name) | sort %}
    {{ return({'rule': winner.rule, 'why': dq_core.dq_reason(winner) ~ ('; it beats ' ~ losers | join(', ') if losers else '')}) }}
{% endmacro %}

{% macro dq_fitting_rules(rules, subject, column) %}
    {% set kind, name = dq_core.dq_type_family(column.type), '^' ~ column.name | lower ~ '$' %}
    {% set fitting = [] %}
    {% for rule in rules
        if (not rule.table or rule.table in subject.names)
        and (not rule.domain or rule.domain == subject.domain | lower)
        and (not rule.types or kind in rule.types)
    %}
        {% set found = namespace(pattern='') %}
        {% for pattern in rule.patterns if pattern in name and pattern | length > found.pattern | length %}
            {% set found.pattern = pattern %}
        {% endfor %}
        {% if found.pattern or not rule.patterns %}
            {% set rank = [not rule.is_default, found.pattern != '', rule.table != '', rule.domain != ''] %}
            {% do fitting.append({'rule': rule, 'pattern': found.pattern, 'kind': kind, 'rank': rank}) %}
        {% endif %}
    {% endfor %}
    {{ return(fitting) }}
{% endmacro %}

{% macro dq_reason(fit) %}
    {% set grounds = [
        fit.rule.table and 'the table is ' ~ fit.rule.table,
        fit.rule.domain and 'the domain is ' ~ fit.rule.domain,
        fit.rule.types and 'the type is ' ~ fit.kind,
        fit.pattern and 'the name has ' ~ fit.pattern,
    ] | select | join(', ') %}
    {{ return(('default' if fit.rule.is_default else 'explicit') ~ ': ' ~ (grounds or 'any column')) }}
{% endmacro %}

{# The name that rules have for an engine's type. #}
{% macro dq_type_family(type) %}
    {% for family, pattern in {
        'text': 'varchar|character varying|string|text',
        'number': 'u?(tiny|small|big|huge)?int(eger|64)?|(big)?numeric|decimal|float(64)?|double|real',
        'date': 'date|datetime|timestamp(_[mn]?s|_ntz| with time zone)?',
        'boolean': 'bool(ean)?',
    }.items() if modules.re.fullmatch('(' ~ pattern ~ ')([(][0-9, ]*[)])?', type | lower) %}
        {{ return(family) }}
    {% endfor %}
    {{ return('other') }}
{% endmacro %}
