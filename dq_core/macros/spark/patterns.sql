{# Our patterns are RE2, and Spark's are Java's. These macros rewrite a pattern so that it keeps its meaning, or refuse
   it. Python renders them too, so of dbt's they use only `modules.re`, `execute` and `exceptions`. #}

{# The steps, in order: on each line a pattern that Python and Java read alike, and after the arrow its replacement.

   ¦ is put before each token, and a class is one token. ¡ is put at the end if letter case is ignored anywhere.
   A refusal replaces the whole pattern by its message, which no engine can take for a pattern. #}
{% macro dq_java_steps() -%}
    {%- set posix = 'Alnum Alpha ASCII Blank Cntrl Digit Graph Lower Print Punct Space Upper XDigit'.split() -%}
    {%- set repeat = '(?:[*+?]|\\{\\d)[^¦]*' -%}
    {%- set refused = {
        'the lookaround': '¦\\(\\?<?[=!]',
        'the flag or group': '¦\\(\\?(?![is-]*[:)]|P<\\w+>)[^¦]*',
        'the possessive or double repeat': '¦' ~ repeat ~ '¦' ~ repeat,
        'the repeat of nothing': '(?:^|¦[(|][^¦]*)¦' ~ repeat,
        'the backreference or octal code': '\\\\\\d+',
        'the escape': '\\\\[^aftnrvdDsSwWAzbxpP -/:-@\\[-`{-~]',
        'the class': '\\\\[pP](?:C|\\{\\^?Cn?\\})|(?<![¦\\\\])\\[:(?!(?:word|' ~ posix | join('|') | lower ~ '):)[^¦]*?:\\]',
        'with letter case ignored, the class': '(?:\\\\[pP]\\{\\^?L[ult]\\}|¦\\[[^¦]*[İı][^¦¡]*)(?=.*¡)',
    } -%}
    \\\\ → \\x5C
    \\?¦ → \\xA6
    \\?¡ → \\xA1
    \\?& → \\x26
    (\[\^?\]?(?:\[:\^?\w+:\]|\\.|[^\]\\])*\]|\\[pPx]\{[^}]*\}|\\(?:[pP].|x..|\d+|.)|\(\?(?:P<\w+>|[\w-]*[:)]|<?.)|(?:[*+?]|\{(?!0\d)\d+(?:,(?!0\d)\d*)?\})\??|.) → ¦\1
    ^(.*¦\(\?s*i.*) → \1¡
    {% for name, construct in refused.items() -%}
    ^(?=¦).*?({{ construct }}).* → *Spark refuses {{ name }} \1 in a pattern
    {% endfor -%}
    ¦\(\?P<\w+> → ¦(
    ¦\{(?!\d) → ¦\\{
    ¦\$ → ¦\\z
    \\p\{\^ → \\P{
    \\P\{\^ → \\p{
    (\\[pP]\{)(?![CLMNPSZ][a-z]?\}) → \1sc=
    {% for name in posix -%}
    (?<![¦\\])\[:{{ name | lower }}:\] → \\p{{ '{' ~ name ~ '}' }}
    {% endfor -%}
    (?<![¦\\])\[:word:\] → \\w
    (?<=[^¦\\])\[(?!.* in a pattern) → \\x5B
    {# Unlike RE2, Java takes İ and ı for cases of i, and ẞ for a case of ß only in a range. -#}
    ¦([İı])(?=.*¡) → ¦(?-i:\1)
    ¦([iI]|(?:\[|\\x)[^¦¡]*)(?=.*¡) → (?>(?-i:(?=[İı])\1)|(?-i:(?![İı]))\1)
    (?<!-)ß(?!-[^\]])(?=.*¡) → [ß-ß]
    ¦\\b → (?:(?<=\\w)(?!\\w)|(?<!\\w)(?=\\w))
    \\s → [\\t\\n\\f\\r ]
    \\S → [^\\t\\n\\f\\r ]
    \\v → \\x0B
    [¦¡] →
    {# Only \n ends a line, and letter case goes beyond ASCII. -#}
    ^(?!\*Spark) → (?du)
{%- endmacro %}

{# SQL for an RE2 pattern as Java's. A literal is rewritten now, and any other expression by Spark, in the same steps. #}
{% macro dq_java_pattern(pattern) -%}
    {%- set steps = modules.re.findall('(\\S.*) → ?(.*)', dq_core.dq_java_steps()) -%}
    {%- if dq_core.dq_is_spark_literal(pattern) -%}
        {%- set java = namespace(text=dq_core.dq_text_of_spark_literal(pattern)) -%}
        {%- for old, new in steps -%}
            {%- set java.text = modules.re.sub('(?s)' ~ old, new, java.text) -%}
        {%- endfor -%}
        {%- if execute and java.text.startswith('*Spark') -%}
            {{ exceptions.raise_compiler_error(java.text[1:] ~ '. Write the pattern without it.') }}
        {%- endif -%}
        {{ dq_core.spark__dq_string(java.text) }}
    {%- else -%}
        aggregate(array(
            {%- for old, new in steps -%}
                array({{ dq_core.spark__dq_string('(?s)' ~ old) }}, {{ dq_core.dq_java_replacement(new) }}){{ ', ' if not loop.last }}
            {%- endfor -%}
        ), {{ pattern }}, (dq_java, dq_step) -> regexp_replace(dq_java, dq_step[0], dq_step[1]))
    {%- endif -%}
{%- endmacro %}

{# The text of an RE2 replacement as a literal for Java, where a group is $1 and a digit after it needs an escape. #}
{% macro dq_java_replacement(text) -%}
    {%- if execute and modules.re.search('\\\\(?![0-9])', text.replace('\\\\', ' ')) -%}
        {{ exceptions.raise_compiler_error('In the replacement ' ~ text ~ ', a backslash needs a digit or another backslash after it.') }}
    {%- endif -%}
    {%- set java -%}
        {%- for group, digit, plain in modules.re.findall('(?s)\\\\([0-9])([0-9]?)|(\\\\\\\\|[^\\\\]+)', text) -%}
            {{ group and '$' ~ group }}{{ digit and '\\' ~ digit }}{{ plain.replace('$', '\\$') }}
        {%- endfor -%}
    {%- endset -%}
    {{ dq_core.spark__dq_string(java) }}
{%- endmacro %}

{# Some text if the SQL is a literal as dq_string writes it, and otherwise none. #}
{% macro dq_is_spark_literal(sql) -%}
    {{ 'yes' if modules.re.fullmatch("'(?:[^'\\\\]|\\\\['\\\\]|\\\\u007B)*'", sql) }}
{%- endmacro %}

{% macro dq_text_of_spark_literal(sql) -%}
    {%- for part in sql[1:-1].split('\\\\') -%}
        {{ '\\' if not loop.first }}{{ part.replace("\\'", "'").replace('\\u007B', '{') }}
    {%- endfor -%}
{%- endmacro %}

{% macro spark__dq_matches(text, pattern) -%}
    regexp_like({{ text }}, {{ dq_core.dq_java_pattern(pattern) }})
{%- endmacro %}

{# Within the subquery, a pattern is rewritten once, and not again for each tested row. #}
{% macro spark__dq_matches_selected(text, pattern, clauses) -%}
    regexp_like({{ text }}, (select {{ dq_core.dq_java_pattern(pattern) }} {{ clauses }}))
{%- endmacro %}

{# Unlike RE2, Java would find an empty match right after another match, and between the halves of an emoji. #}
{% macro spark__dq_replace_matches(text, pattern, replacement) -%}
    {%- if execute and not dq_core.dq_is_spark_literal(replacement) -%}
        {{ exceptions.raise_compiler_error('On Spark, a replacement must be a literal, as dq_string writes it.') }}
    {%- endif -%}
    regexp_replace({{ text }}, '(?![\\uDC00-\\uDFFF])(?>' || {{ dq_core.dq_java_pattern(pattern) }} || ')(?:\\A|(?!\\G))',
        {{- ' ' ~ dq_core.dq_java_replacement(dq_core.dq_text_of_spark_literal(replacement)) }})
{%- endmacro %}
