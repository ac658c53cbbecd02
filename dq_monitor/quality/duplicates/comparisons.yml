# How two records are compared. Each comparison is named for a field of records.sql, and a pair gets the first of its levels
# that fits. In `when`, x_l and x_r are the two records' values.
#
#   chance  how often two unrelated records have the same value. The table's own frequencies soon outweigh it.
#   m       how often duplicates are at this level, until the table's own duplicates tell better.
#   times   unrelated records are at this level so many times as often as they have the same value.
#   u       how often unrelated records are at this level, whatever their values.
comparisons:
  iban:
    chance: 0.000001
    levels:
      - {name: same, when: iban_l = iban_r, m: 0.73, times: 1, says: same IBAN}
      - {name: same, when: "list_has_any(ibans_l, ibans_r)", m: 0.02, times: 1, says: same IBAN}
      - {name: similar, when: "near(iban_l, iban_r, 1)", m: 0.05, u: 0.001, says: IBANs differ by one character}
      - {name: different, m: 0.2, says: IBANs differ}
  tax_number:
    chance: 0.000001
    # A VAT number and a local tax number differ anyway.
    unknown_if: tax_kind_l != tax_kind_r and not list_has_any(tax_numbers_l, tax_numbers_r)
    levels:
      - {name: same, when: tax_number_l = tax_number_r, m: 0.88, times: 1, says: same tax or ID number}
      - {name: same, when: "list_has_any(tax_numbers_l, tax_numbers_r)", m: 0.02, times: 1, says: same tax or ID number}
      - {name: similar, when: "near(digits(tax_number_l), digits(tax_number_r), 1)", m: 0.07, u: 0.001, says: tax or ID numbers differ by one digit}
      - {name: different, m: 0.03, says: tax or ID numbers differ}
  company:
    chance: 0.000003
    levels:
      - {name: same, when: company_text_l = company_text_r, m: 0.4, times: 1, says: same name}
      - {name: same, when: company_l = company_r, m: 0.25, times: 1, says: names differ by legal form}
      - {name: same, when: sorted_words_l = sorted_words_r, m: 0.04, times: 0.2, says: names differ by word order}
      - name: similar
        when: company_proper_l = company_proper_r and (company_l = company_proper_l or company_r = company_proper_r)
        m: 0.04
        times: 0.2
        says: one name goes on after its legal form
      - name: similar
        when: least(length(company_l), length(company_r)) > 11 and misspelt(company_l, company_r, 12)
        m: 0.08
        times: 0.5
        says: names differ by spelling
      - {name: similar, when: "misspelt(company_l, company_r, 6)", m: 0.04, times: 4, says: names differ by spelling}
      - name: sister
        when: >-
          (group_words_l != group_words_r or is_registered_l and is_registered_r and sister_words_l != sister_words_r)
          and list_has_any(words_l, words_r) and not (len(words_l) = len(words_r) and all_among(words_l, words_r))
        m: 0.005
        u: 0.01
        says: &sister names share a word
      - name: part
        when: >-
          case when list_has_any(words_l, words_r) or company_l[:3] = company_r[:3] or street_l = street_r and town_l = town_r
          then all_among(words_l, words_r) or all_among(words_r, words_l) or begins(company_l, company_r)
            or company_l[1] = company_r[1] and abbreviated(company_l, company_r)
          else length(company_l) > 2 and company_l = initials(words_r) or length(company_r) > 2 and company_r = initials(words_l) end
        m: 0.09
        u: 0.0005
        says: one name is a short form of the other
      # In a registered name each word counts, as it does in one of two words, which may be a person's.
      - name: sister
        when: (is_registered_l or len(words_l) < 3) and (is_registered_r or len(words_r) < 3) and list_has_any(words_l, words_r)
        m: 0.01
        u: 0.05
        says: *sister
      - {name: overlap, when: "list_has_any(rare_words_l, rare_words_r)", m: 0.03, u: 0.002, says: names share a rare word}
      - {name: faint, when: "list_has_any(words_l, words_r)", m: 0.02, u: 0.1, says: names share a word}
      - {name: different, m: 0.01, says: names differ}
  last_name:
    chance: 0.0005
    levels:
      - {name: same, when: last_name_l = last_name_r, m: 0.75, times: 1, says: same last name}
      - {name: similar, when: "misspelt(last_name_l, last_name_r, 4)", m: 0.15, times: 1.5, says: last names differ by spelling}
      - name: similar
        when: &swapped alike(first_name_l, last_name_r) and alike(last_name_l, first_name_r)
        m: 0.02
        u: 0.0005
        says: first and last name are swapped
      - name: similar
        when: >-
          least(length(last_name_l), length(last_name_r)) > 3 and (contains(last_name_l, last_name_r) or contains(last_name_r, last_name_l))
          or jaro_winkler_similarity(last_name_l, last_name_r) > 0.88
        m: 0.03
        u: 0.002
        says: last names are alike
      - {name: different, m: 0.05, says: last names differ}
  first_name:
    chance: 0.003
    levels:
      - {name: same, when: first_name_l = first_name_r, m: 0.72, times: 1, says: same first name}
      - {name: similar, when: *swapped, m: 0.02, u: 0.0005, says: first and last name are swapped}
      - {name: similar, when: "list_has_any(nicknames_l, nicknames_r)", m: 0.04, times: 1, says: one first name is a form of the other}
      # Daniel and Daniela, or Jan and Jana, are names of their own and no slips.
      - name: different
        when: >-
          call_name_l != call_name_r and least(length(call_name_l), length(call_name_r)) > 2 and abs(length(call_name_l) - length(call_name_r)) < 2
          and (least(families_l, families_r) > 3 + greatest(families_l, families_r) / 8 or call_name_l || 'a' = call_name_r or call_name_r || 'a' = call_name_l)
        m: 0.01
        u: 0.4
        says: first names differ
      - {name: similar, when: "misspelt(first_name_l, first_name_r, 4)", m: 0.12, times: 1, says: first names differ by spelling}
      - name: similar
        when: begins(call_name_l, call_name_r) or ends_with(first_name_l, call_name_r) or ends_with(first_name_r, call_name_l)
        m: 0.06
        u: 0.01
        says: one first name is a short form of the other
      - {name: similar, when: "jaro_winkler_similarity(first_name_l, first_name_r) > 0.88", m: 0.01, u: 0.002, says: first names are alike}
      - {name: different, m: 0.02, says: first names differ}
  birth_date:
    chance: 0.00005
    levels:
      - {name: same, when: birth_date_l = birth_date_r, m: 0.85, times: 1, says: same date of birth}
      - name: similar
        when: birth_date_l = birth_date_r[:4] || birth_date_r[7:] || birth_date_r[5:6]
        m: 0.02
        times: 1
        says: day and month of birth are swapped
      - {name: similar, when: "near(birth_date_l, birth_date_r, 1)", m: 0.07, u: 0.0015, says: dates of birth differ by one digit}
      - name: near
        when: abs(try_cast(birth_date_l[:4] as int) - try_cast(birth_date_r[:4] as int)) <= 1
        m: 0.03
        u: 0.05
        says: dates of birth are close
      - name: different
        when: abs(try_cast(birth_date_l[:4] as int) - try_cast(birth_date_r[:4] as int)) < 15
        m: 0.015
        u: 0.45
        says: dates of birth differ
      - {name: far, m: 0.015, u: 0.5, says: dates of birth differ}
  email:
    chance: 0.000005
    levels:
      - {name: same, when: email_l = email_r, m: 0.62, times: 1, says: same email address}
      - {name: same, when: "list_has_any(emails_l, emails_r)", m: 0.02, times: 1, says: same email address}
      - name: similar
        when: misspelt(email_l, email_r, 9) and misspelt(split_part(email_l, '@', 1), split_part(email_r, '@', 1), 4)
        m: 0.11
        times: 5
        says: email addresses differ by spelling
      - {name: similar, when: "near(email_l, email_r, 2)", m: 0.02, u: 0.001, says: email addresses are alike}
      - {name: different, m: 0.23, says: email addresses differ}
  phone:
    chance: 0.00001
    levels:
      - {name: same, when: phone_l = phone_r, m: 0.6, times: 1, says: same phone number}
      - {name: same, when: "same_phone(phone_l, phone_r) or list_has_any(phones_l, phones_r)", m: 0.12, times: 1, says: same phone number}
      - {name: similar, when: "near(right(phone_l, 8), right(phone_r, 8), 1)", m: 0.06, u: 0.002, says: phone numbers differ by one digit}
      - {name: different, m: 0.22, says: phone numbers differ}
  street:
    chance: 0.00002
    levels:
      - {name: same, when: street_l = street_r, m: 0.6, times: 1, says: same street address}
      - name: same
        when: house_number_l = house_number_r and (misspelt(street_name_l, street_name_r, 5) or like_street(street_name_l, street_name_r))
        m: 0.2
        times: 1
        says: street addresses differ by spelling
      - name: similar
        when: (house_number_l is null or house_number_r is null) and (street_name_l = street_name_r or like_street(street_name_l, street_name_r))
        m: 0.05
        u: 0.002
        says: same street
      - name: near
        when: street_name_l = street_name_r or like_street(street_name_l, street_name_r)
        m: 0.06
        u: 0.004
        says: house numbers differ
      - {name: number, when: house_number_l = house_number_r, m: 0.02, u: 0.02, says: streets differ}
      - {name: different, m: 0.07, says: street addresses differ}
  town:
    chance: 0.01
    unknown_if: (postcode_l = postcode_r) is null and (city_l = city_r) is null
    levels:
      - {name: same, when: town_l = town_r, m: 0.65, times: 1, says: same town}
      - name: same
        when: coalesce(postcode_l = postcode_r, true) and coalesce(like_town(city_l, city_r), true)
        m: 0.17
        times: 1
        says: same town
      - {name: postcode, when: postcode_l = postcode_r, m: 0.03, times: 2, says: same postcode}
      - name: similar
        when: like_town(city_l, city_r) and near(postcode_l, postcode_r, 1)
        m: 0.04
        times: 3
        says: postcodes differ by one digit
      - {name: similar, when: "like_town(city_l, city_r)", m: 0.03, u: 0.02, says: postcodes differ}
      - {name: different, m: 0.08, says: towns differ}
  gender:
    chance: 0.5
    levels:
      - {name: same, when: gender_l = gender_r, m: 0.97, u: 0.5}
      - {name: different, m: 0.03, u: 0.5, says: genders differ}
  # Each column of no known kind gets a comparison like this.
  other:
    chance: 0.001
    levels:
      - {name: same, when: other_l = other_r, m: 0.5, times: 1, says: "same {column}"}
      - {name: similar, when: "misspelt(other_l, other_r, 5)", m: 0.1, times: 3, says: "{column} differs by spelling"}
      - {name: different, m: 0.4}

# Records are compared if they share one of these values, or two of them. See candidates.py.
blocking:
  telling: [company_proper, sorted_words, email, "right(phone, 7)", iban, tax_number, "least(first_name, last_name) || greatest(first_name, last_name)"]
  weak: ["rarest_words[1]", "rarest_words[2]", "company[:5]", "right(company, 5)", call_name, last_name, birth_date, street_name, house_number, postcode, city]

# Records that are alike for a reason, and still are two. Here a comparison's name stands for its level's, or for 'unknown'.
# In an untidy table, true duplicates look like that too. It shows by having many pairs that are `untidy_if`.
lookalikes:
  twins and couples:
    when: >-
      (first_name = 'different' or first_name = 'similar' and gender = 'different')
      and tax_number != 'same' and not (email = 'same' and birth_date = 'same' and street != 'same')
    # No move and no marriage explains such a pair: whole values have been overwritten.
    untidy_if: &overwritten >-
      first_name = 'same' and last_name = 'same' and birth_date not in ('different', 'far')
      and (street = 'number' and town = 'same' or street = 'same' and town in ('postcode', 'different'))
  parent and child:
    when: (birth_date = 'far' or birth_date = 'different' and first_name != 'same') and 'same' not in (tax_number, email)
    untidy_if: *overwritten
  flatmates and colleagues:
    when: >-
      last_name = 'different' and 'same' not in (tax_number, email, iban) and birth_date != 'same'
      and (first_name != 'same' or birth_date in ('different', 'far', 'unknown'))
  legal entities:
    when: tax_number = 'different'
    untidy_if: *overwritten
  branches:
    when: >-
      company != 'unknown' and last_name = 'unknown'
      and (street in ('different', 'number') or town = 'different' and street != 'same'
        or street = 'near' and (phone = 'different' or 'same' not in (phone, iban, email, tax_number)))
      and not (
        sites <= 2 and phone != 'different'
        and (iban = 'same' or phone = 'same' and (company in ('same', 'similar') or tax_number = 'same'))
      )
  sister companies:
    when: (company = 'sister' or company in ('overlap', 'faint') and iban = 'different') and 'same' not in (iban, tax_number)
  sister sites:
    when: company in ('overlap', 'faint') and last_name = 'unknown' and 'same' not in (iban, tax_number)
    untidy_if: company in ('overlap', 'faint') and street = 'same' and phone = 'same' and 'different' not in (iban, tax_number)
  companies in one building:
    when: >-
      last_name = 'unknown' and 'same' not in (iban, tax_number)
      and (company = 'different' or company = 'faint' and 'same' not in (phone, email))
  companies with one bank account:
    when: company in ('sister', 'faint', 'different') and street != 'same' and tax_number != 'same'

# An address alone says neither that two records are one, nor that they are two.
says_nothing: >-
  company = 'unknown' and last_name = 'unknown' and first_name = 'unknown'
  and 'same' not in (iban, tax_number, email, phone, birth_date)

# Such a pair is one, even if only one of them may pass for a third record.
convincing: company = 'same' and street = 'same' or first_name = 'same' and last_name = 'same' and birth_date = 'same'
