# The words and formats that `dq add` knows, in English, in German and as SAP writes them.

# What a column's name hints at. Each hint has regular expressions, separated by spaces, that match whole
# words of the name in snake_case. `no$` matches `Vendor No` and `vendorNo`, but not `no_of_items` or `piano`.
name_hints:
  # It identifies a record, here or in another table.
  key: >
    id key no$ nr num$ number$ code$ sku [a-z]+nr [a-z]*nummer (user|person|emp|vendor|customer|order)id
    vbeln ebeln kostl prctr werks hkont partner$ vendor$ supplier$ customer$ material$ employee$ plant$
    account$ konto kostenstelle (cost|profit)_cent(re|er)$ artikel$ article$ wbs
    kreditor debitor lieferant kunde document$ invoice$ order$ beleg

  # It tells records apart only together with other columns.
  key_part: >
    mandt client bukrs company_code buchungskreis gjahr year jahr period monat buzei posnr ebelp item
    line pos position seq sequence vkorg vtweg spart ekorg werks plant lgort spras language system datbi begda
    valid_from start_date version

  # It looks like a number or a key, and is neither.
  code: >
    zip(code)? post_?code postal(_code)? plz pstlz [a-z]*phone tel telefon telf[0-9x] fax mobile iban bic bankn
    bankl blz ean[0-9]* gtin vat_(id|no|number) tax_(id|no|number|code) stceg stcd[0-9] house ssn version ip
    (country|currency|region|status)_code

  money: >
    amount amt [a-z]*betrag price [a-z]*preis cost$ costs kosten value [a-z]*wert total sum balance saldo
    revenue umsatz sales$ salary gehalt fee limit net$ gross$ netto brutto dmbtr wrbtr wmwst netwr netpr

  quantity: >
    qty quantity [a-z]*menge [a-z]*count number_of num_ anzahl age alter weight [a-z]*gewicht brgew ntgew
    volume length width height size$ stock bestand units days hours minutes years duration score points
    rate percent pct share employees items

  date: >
    date [a-z]*datum [a-z]+dat[a-z]? dat[a-z]{1,2} day on$ at$ from to$ since until created changed born
    begda endda [a-z]*stamp von bis ab

  # The first and the last day of a period.
  start: from start begin begda datab von ab
  end: to until end endda datbi bis

# Values that mean empty.
placeholders:
  in_any_case: ["#", "-", "--", "---", "?", (blank), (null), (leer), n/a, n.a., "#n/a", "#nv", k.a.]
  # In other letters these may be names.
  as_spelt: ["NULL", "null", NaN, nan, -nan, '\N', "\u2013", "\u2014"]
  # In a column of text these may be Namibia or a name.
  in_typed_columns: [NA, na, None, none, "."]

# The formats that are tried. The default comes first, and of two that read a file alike the earlier one wins.
number_format: ["1234.56", "1,234.56", "1.234,56", "1 234,56", "1 234.56", "1'234.56"]
date_format:
  - YYYY-MM-DD
  - DD.MM.YYYY
  - DD/MM/YYYY
  - MM/DD/YYYY
  - DD-MM-YYYY
  - MM-DD-YYYY
  - YYYY/MM/DD
  - YYYY.MM.DD
  - DD MMM YYYY
  - DD-MMM-YYYY
  - MMM DD, YYYY

# Of a folder, only files with these endings are added.
suffixes: [.csv, .tsv, .txt, .dat, .xls, .xlsx, .xlsm, .xlsb, .ods, .mhtml, .mht, .parquet, .jsonl, .ndjson, .json,
  .gz, .bz2, .xz, .zip]

# Kinds of value that tell a record from a row of column names. A cell is of the first kind that it matches.
value_kinds:
  year: (19|20)\d\d
  date: '\d{1,4}[-./]\d\d?[-./]\d{1,4}([ T].*)?|\d\d?[-./]\d{4}|\d{4}[-./]\d\d'
  number: '[-+(]?[\d.,'' ]*\d[-)]?'
  address: \S+@\S+
  code: '[A-Za-z]{1,4}[-_]?\d{3,}'
