-- DuckDB macros that bring values into a form in which they compare. knowledge.py fills in the lists of words.yml.

create temp macro squeezed(t) as nullif(trim(regexp_replace(t, ' {2,}', ' ', 'g')), '');
create temp macro joined(t) as replace(t, ' ', '');
create temp macro digits(t) as regexp_replace(t, '\D+', '', 'g');
create temp macro without(t, pattern) as squeezed(regexp_replace(t, pattern, ' ', 'g'));

-- Müller, Mueller and MULLER become one.
create temp macro unaccented(t) as regexp_replace(
    translate(replace(replace(strip_accents(lower(t)), 'ß', 'ss'), 'æ', 'a'), 'øłđıºª''’`´', 'oldioa'), '([aou])e', '\1', 'g'
);
create temp macro plain(t) as squeezed(regexp_replace(unaccented(t), '[^\pL\pN\pM]+', ' ', 'g'));
create temp macro unless_placeholder(t) as nullif(regexp_replace(t, $placeholders, ''), '');
create temp macro shortened(t) as list_transform(string_split(t, ' '), lambda w: coalesce($short_forms[w], w));

create temp macro company_name(t) as unless_placeholder(without(plain(t), $remarks));
-- A name may go on after its legal form, with a town or a branch.
create temp macro name_proper(t) as coalesce(
    without(regexp_replace(regexp_replace(t, '^' || $legal_forms || ' ', ''), ' ' || $legal_forms || '( .*)?$$', ''), $fillers), t
);
create temp macro is_registered(t) as regexp_matches(t, ' ' || $legal_forms || '\b');
create temp macro group_words(t) as list_sort(regexp_extract_all(t, $group_words));
create temp macro sister_words(t) as list_sort(regexp_extract_all(t, $sister_words));
create temp macro name_words(t) as shortened(coalesce(without(without(t, '\b' || $legal_forms || '\b'), $fillers), t));

create temp macro person_name(t) as unless_placeholder(without(plain(t), $titles));
-- "Smith, John" becomes "John Smith".
create temp macro first_name_first(t) as person_name(regexp_replace(t, '^([^,]+),(.+)', '\2 \1'));
create temp macro nicknames(t) as $first_names[split_part(t, ' ', 1)];

-- "Flat 3, 22 High Street" and "3/22 High Street" are at number 22.
create temp macro without_unit(t) as regexp_replace(t, '(?i)^(?:' || $units || '[ .#]+\w{1,4}[ ,/-]+|\d+\w?/)(\d+\w? +\pL)', '\1');
-- In an address on one line, the town follows the first comma that follows a word and a number.
create temp macro address_parts(t) as regexp_extract(t, '^(.*?(?:\d.*?\pL{2}|\pL{2}.*?\d)[^,]*),(.*)$$', ['street', 'town']);
create temp macro street_line(t) as unless_placeholder(squeezed(regexp_replace(
    regexp_replace(array_to_string(shortened(plain(t)), ' '), '(\d) ?(st|nd|rd|th)\b', '\1', 'g'), '(\pL)(\d)', '\1 \2', 'g'
)));
create temp macro street_proper(t) as regexp_replace(t, '(\d.*?) ' || $street_ends || '( .*)?$$', '\1');
create temp macro house_number(t) as nullif(coalesce(nullif(regexp_extract(t, '^\d+'), ''), regexp_extract(t, '\d+')), '');
create temp macro street_name(t) as joined(without(
    regexp_replace(regexp_replace(t, '\d+( ?[a-d]\b)?', ' '), '(strasse|str|straat)\b', ' ', 'g'), $street_kinds
));

create temp macro birth_date(t) as nullif(regexp_replace(
    coalesce(
        strftime(try_strptime(regexp_replace(t, '[ T]\d\d:.*', ''), [
            '%d.%m.%y', '%d/%m/%y', '%m/%d/%y', '%Y-%m-%d', '%d.%m.%Y', '%d/%m/%Y', '%m/%d/%Y', '%Y/%m/%d', '%d-%m-%Y',
            '%d %b %Y', '%d %B %Y', '%d-%b-%Y', '%b %d, %Y', '%B %d, %Y'
        ]), '%Y%m%d'),
        -- A spreadsheet counts days.
        case when regexp_full_match(t, '[1-4]\d{4}') then strftime(date '1899-12-30' + cast(t as integer), '%Y%m%d') end,
        digits(t)
    ),
    '^(0+|9999.*|(0001|1800|1900)0101)$$', ''
), '');

-- A number that is short, or only zeros or nines, stands in for a missing one.
create temp macro code(t) as case
    when length(digits(t)) >= 5 and not regexp_full_match(digits(t), '0+|9+')
        then ltrim(regexp_replace(upper(t), '[^A-Z0-9]+', '', 'g'), '0')
end;
create temp macro tax_code(t) as code(regexp_replace(t, '^\s*[A-Za-z]{2}', ''));
-- The country's and the area's code are often left out.
create temp macro phone_code(t) as code(right(digits(regexp_replace(t, '(?i)(x|ext)\.? ?\d+$$', '')), 10));
create temp macro email_code(t) as case when t like '%_@_%' then joined(lower(t)) end;

-- Counting the slips is slow, so the quicker measures come first.
create temp macro near(a, b, slips) as case
    when abs(length(a) - length(b)) > slips then false
    when jaro_similarity(a, b) < 0.88 - slips / length(a) then false
    else damerau_levenshtein(a, b) <= slips
end;
-- Another digit makes another name.
create temp macro misspelt(a, b, letters_per_slip) as case
    when near(a, b, (greatest(length(a), length(b)) + 1) // letters_per_slip) then digits(a) = digits(b) else false
end;
create temp macro alike(a, b) as a = b or misspelt(a, b, 4);
create temp macro begins(a, b) as starts_with(a, b) or starts_with(b, a);
-- One is the other with letters left out, as in "Neal Pde" or "Hnos. Cuesta". That needs no list for each language.
create temp macro abbreviated(a, b) as case
    when a[1] != b[1] and right(a, 4) != right(b, 4) then false
    when least(length(a), length(b)) < greatest(5, length(a) * 0.4, length(b) * 0.4) then false
    else digits(a) = digits(b) and levenshtein(a, b) <= abs(length(a) - length(b)) + least(length(a), length(b)) // 12
end;
-- Whether each of the words is among the others: as it is, or as a slip or a short form of one that is left over.
create temp macro all_among(words, others) as list_bool_and(list_transform(words, lambda w: list_bool_or(list_transform(
    others,
    lambda o: w = o or (w >= 'a' and o not in words and (begins(w, o) or (length(w) > 4 and jaro_winkler_similarity(w, o) > 0.9)))
))));
create temp macro initials(words) as array_to_string(list_transform(words, lambda w: w[1]), '');
create temp macro same_phone(a, b) as ends_with(a, b) or ends_with(b, a) or right(a, 8) = right(b, 8);
create temp macro like_street(a, b) as case
    when least(length(a), length(b)) > 3 and (contains(a, b) or contains(b, a)) then true
    when jaro_winkler_similarity(a, b) > 0.9 then digits(a) = digits(b)
    else abbreviated(a, b)
end;
create temp macro like_town(a, b) as a = b or least(length(a), length(b)) > 3 and begins(a, b) or misspelt(a, b, 5);
