-- Brings the table `given`, which has a column for each role, into the fields that comparisons.yml compares.

create temp table cleaned as
with split as (
    select
        *,
        company_name(company) as company_text,
        first_name_first(person) as person_text,
        address_parts(without_unit(street)) as address,
        street_proper(street_line(concat_ws(' ', house_number, coalesce(nullif(address['street'], ''), without_unit(street))))) as line
    from given
)

select
    id,
    case when is_answered then id end as answered_id,
    "within" as scope,
    company_text,
    coalesce(person_name(first_name), nullif(regexp_extract(person_text, '^(.*) ', 1), '')) as first_names,
    joined(coalesce(person_name(last_name), regexp_extract(person_text, '\S+$'))) as last_name,
    birth_date(birth_date) as birth_date,
    case lower(gender)[1] when 'w' then 'f' when '1' then 'm' when '2' then 'f' else lower(gender)[1] end as gender,
    -- A post office box says nothing about the street.
    case when not regexp_matches(line, '^(p ?o box|postfach|postbus) ') then street_name(line) end as street_name,
    house_number(line) as house_number,
    nullif(ltrim(joined(plain(coalesce(
        regexp_replace(postcode, '^[A-Z]{1,2}-|^(\d{5})-\d{4}$', '\1'), regexp_extract(address.town, '\d{4,5}')
    ))), '0'), '') as postcode,
    joined(unless_placeholder(plain(coalesce(city, regexp_replace(address.town, '\d', '', 'g'))))) as city,
    list_filter(list_transform(email, lambda v: email_code(v)), lambda v: v is not null) as emails,
    list_filter(list_transform(phone, lambda v: phone_code(v)), lambda v: v is not null) as phones,
    list_filter(list_transform(iban, lambda v: code(v)), lambda v: v is not null) as ibans,
    list_transform(tax_number, lambda v: tax_code(v)) as tax_columns,
    list_transform(other, lambda v: joined(plain(v))) as others
from split;

-- Of records that are equal in all this, two are compared, and the rest follow those. An owner's answer sets one apart.
create temp table copies as
select id, min(id) over same as original, nth_value(id, 2) over same as first_copy
from (
    select id, md5_number(to_json(row(*columns(* exclude (id))))) as digest
    from cleaned
)
window same as (partition by digest order by id rows between unbounded preceding and unbounded following);

-- A number that many different names share is a switchboard's, a payment service's or a placeholder.
create temp table common_codes as
select code
from (select unnest(emails || phones || ibans || tax_columns) as code, hash(company_text, last_name) as holder from cleaned)
where code is not null
group by code
having count(distinct holder) > 20;

update cleaned
set
    emails = list_filter(emails, lambda v: v not in common),
    phones = list_filter(phones, lambda v: v not in common),
    ibans = list_filter(ibans, lambda v: v not in common),
    tax_columns = list_transform(tax_columns, lambda v: case when v not in common then v end)
from (
    select id as holder, list(code) as common
    from (select id, unnest(emails || phones || ibans || tax_columns) as code from cleaned)
    semi join common_codes using (code)
    group by id
)
where id = holder;

create temp table named as
select
    * exclude (first_names, answered_id),
    joined(first_names) as first_name,
    split_part(first_names, ' ', 1) as call_name,
    nicknames(first_names) as nicknames,
    name_words(company_text) as words,
    is_registered(company_text) as is_registered,
    array_to_string(words, '') as company,
    group_words(company) as group_words,
    sister_words(company) as sister_words,
    array_to_string(shortened(name_proper(company_text)), '') as company_proper,
    array_to_string(list_sort(words), '') as sorted_words,
    street_name || '|' || coalesce(house_number, '') as street,
    nullif(concat_ws('|', postcode, city), '') as town,
    emails[1] as email,
    phones[1] as phone,
    ibans[1] as iban,
    list_filter(tax_columns, lambda v: v is not null) as tax_numbers,
    tax_numbers[1] as tax_number,
    list_position(tax_columns, tax_number) as tax_kind
from cleaned
where id in (select id from copies where id in (original, first_copy));

drop table cleaned;

create temp table records as
with word_counts as (
    select word, count(distinct company) as companies from (select company, unnest(words) as word from named) group by word
),

-- How many companies would have all of a name's words by chance.
rarities as (
    select
        id,
        min_by(word, (companies, word), 3) filter (length(word) > 2) as rarest_words,
        list(word) filter (length(word) > 3 and companies <= 12 + log2(total)) as rare_words,
        any_value(total) * product(companies / total) as namesakes
    from (select id, unnest(list_distinct(words)) as word from named)
    inner join word_counts using (word)
    cross join (select count(distinct company) + 2000 as total from named)
    group by id
),

first_names as (select call_name, count(distinct last_name) as families from named group by call_name),

-- A few sites of each name. A namesake with another tax number is no site of the same chain.
sites as (
    select company_proper, tax_number, list(distinct coalesce(house_number, street_name, town))[:5] as places
    from named
    where company_proper is not null
    group by company_proper, tax_number
),

site_counts as (
    select
        company_proper as sites_of,
        own.tax_number as sites_tax_number,
        len(list_distinct(list_concat(own.places, untaxed.places))) as sites
    from sites as own
    left join (select company_proper, places from sites where tax_number is null) as untaxed using (company_proper)
)

select * exclude (tax_columns, sites_of, sites_tax_number)
from named
left join rarities using (id)
left join first_names using (call_name)
left join site_counts on sites_of = company_proper and sites_tax_number is not distinct from tax_number;

drop table named;
