# ../tables.py explains the keys. ../dds.py adds the rows, and gives the values that are in braces.

DDS_STATE:
  key: [STATE_ID]
  columns:
    STATE_ID: "{number:03}"
    STATE_CODE: "{code}"
    STATE_NAME: "{name}"
    COUNTRY: "{country}"
    USER_CODE: "{user}"
    UPDATED_ON: "{updated}"
  layered: [state_code_is_two_capitals, state_country_is_an_iso_code, state_update_is_after_1950]
  defects:
    any:
      - rules: state_code_is_two_capitals
        rows: {0: 3, 6: 2}
        set: {STATE_CODE: " {STATE_CODE}"}
        edit: {STATE_CODE: lower_case}
        repaired_in: silver
      - rules: state_country_is_an_iso_code
        rows: {0: 4, 8: 3}
        name: country_spelled_out
        repaired_in: gold
      # This is what a spreadsheet makes of an empty date.
      - rules: state_update_is_after_1950
        rows: {0: 2}
        set: {UPDATED_ON: 1899-12-30}
        repaired_in: gold

DDS_PRODUCER:
  key: [PRODUCER_ID]
  columns:
    PRODUCER_ID: "{number:05}"
    PRODUCER_NAME: "{name}"
    EMAIL: "{mailbox}@example.com"
    SSN: "{ssn}"
    CARD_NUMBER: "{card}"
    COUNTRY: "{country}"
    COMMISSION_AMOUNT: "{commission}"
    LICENSED_ON: "{licensed}"
  layered:
    - producer_country_is_an_iso_code
    - producer_licence_is_after_1950
    - producer_email_is_an_address
    - producer_has_email
  defects:
    any:
      - rules: producer_country_is_an_iso_code
        rows: {0: 24, 4: 30}
        name: country_spelled_out
        repaired_in: gold
      # This one is too doubtful to match.
      - rules: producer_country_is_an_iso_code
        rows: {0: 2}
        set: {COUNTRY: Korea}
      - rules: producer_licence_is_after_1950
        rows: {0: 7, 7: 4}
        set: {LICENSED_ON: 1899-12-30}
        repaired_in: gold
      - rules: producer_email_is_an_address
        rows: {0: 6}
        set: {EMAIL: ask sales}
        repaired_in: gold
      - rules: producer_has_email
        rows: {0: 3}
        set: {EMAIL: ""}
