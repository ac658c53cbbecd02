{# Neither the text nor a word in it may be one slip away from a much more frequent one in the same column. `allowed` lists
   the texts and words that are right as they are.

   Two terms are one slip apart if they are equal once each has lost at most one character. So a join finds them, and no
   engine has to compare all pairs. #}
{% test has_no_misspellings(model, column_name, allowed=[]) %}
    {% if not dq_core.dq_arguments_fit(column_name=column_name, allowed=allowed) %}
        {{ return('') }}
    {% endif %}
    {% set spaced = dq_core.dq_replace_matches('whole', dq_core.dq_string('[^A-Za-z\u00c0-\u1fff]+'), "' '") %}
    {% set misspelt %}
        with dq_texts as (
            select {{ column_name }} as whole, count(*) as times from {{ model }} group by 1
        ),

        dq_parts as (
            select whole, times, false as is_word, whole as term from dq_texts
            union all
            select distinct whole, times, true as is_word, term
            from ({{ dq_core.dq_unnested('dq_texts', dq_core.dq_words(spaced), 'term') }}) as words
        ),

        dq_terms as (
            select is_word, term, sum(times) as times from dq_parts where length(term) between 3 and 200 group by 1, 2
        ),

        {# At the place after its end, a term loses nothing. #}
        dq_variants as (
            select
                *,
                substr(term, 1, place - 1) || substr(term, place + 1) as remainder,
                substr(term, place, 1) as lost
            from ({{ dq_core.dq_unnested('dq_terms', dq_core.dq_one_to('length(term) + 1'), 'place') }}) as places
        ),

        dq_slips as (
            select
                rare.is_word,
                rare.term,
                usual.term as usual_term,
                row_number() over (partition by rare.is_word, rare.term order by usual.times desc, usual.term) as likelihood
            from dq_variants as rare
            inner join dq_variants as usual on rare.is_word = usual.is_word and rare.remainder = usual.remainder
            where usual.times >= 3
                and length(usual.term) >= 4
                {#- Short words, and those with one letter replaced, are often other words: Joan and John. #}
                and usual.times >= rare.times * case
                    when length(rare.term) != length(usual.term) or (rare.lost = usual.lost and abs(rare.place - usual.place) = 1)
                        then case when length(usual.term) >= 6 then 3 else 10 end
                    when rare.place = usual.place and (length(usual.term) >= 7 or lower(rare.term) = lower(usual.term))
                        then 20
                end
                {#- Another digit makes another code, and an s at the end makes a plural. #}
                and not (rare.lost in ('', '{{ range(10) | join("', '") }}') and usual.lost in ('', '{{ range(10) | join("', '") }}'))
                and lower(rare.term) || 's' != lower(usual.term)
                and lower(usual.term) || 's' != lower(rare.term)
                {%- for term in allowed %}
                and rare.term != {{ dq_core.dq_string(term) }}
                {%- endfor %}
        )

        select
            whole as dq_lookup_key_0,
            coalesce(
                max(case when not parts.is_word then usual_term end),
                case when count(*) = 1 then max(case
                    when length(whole) - length(replace(whole, parts.term, '')) = length(parts.term)
                        then replace(whole, parts.term, usual_term)
                end) end
            ) as dq_lookup_usual
        from dq_parts as parts
        inner join dq_slips as slips on parts.is_word = slips.is_word and parts.term = slips.term
        where likelihood = 1
        group by whole
    {% endset %}
    {{ dq_core.dq_rows_by_lookup(
        model, [column_name], misspelt,
        fails='case when (' ~ column_name ~ ') is not null then dq_lookup_key_0 is not null end',
        added={'dq_suggestion': 'dq_lookup_usual'}
    ) }}
{% endtest %}
