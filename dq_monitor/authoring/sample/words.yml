# The word lists and fixed tables that the sample is made from. A # stands for a digit.

countries:
  DE: {alpha_3: DEU, city: Köln, street: Werkstraße, legal_form: GmbH, currency: EUR,
       postcode: "50###", vat_number: "DE#########", bank_key: "99900000", account: "##########"}
  FR: {alpha_3: FRA, city: Lyon, street: Rue du Port, legal_form: SAS, currency: EUR,
       postcode: "6900#", vat_number: "FR###########", bank_key: "9990000001", account: "#############"}
  NL: {alpha_3: NLD, city: Utrecht, street: Havenweg, legal_form: B.V., currency: EUR,
       postcode: "35## AB", vat_number: "NL#########B01", bank_key: DEMO, account: "##########"}
  IT: {alpha_3: ITA, city: Torino, street: Via Lunga, legal_form: S.r.l., currency: EUR,
       postcode: "101##", vat_number: "IT###########", bank_key: X9990000001, account: "############"}
  ES: {alpha_3: ESP, city: Valencia, street: Calle Mayor, legal_form: S.L., currency: EUR,
       postcode: "460##", vat_number: "ESB########", bank_key: "99900001", account: "############"}
  AT: {alpha_3: AUT, city: Hörsching, street: Hafenstraße, legal_form: GmbH, currency: EUR,
       postcode: "40##", vat_number: "ATU########", bank_key: "99900", account: "###########"}
  PL: {alpha_3: POL, city: Łódź, street: ul. Długa, legal_form: Sp. z o.o., currency: PLN,
       postcode: "90-###", vat_number: "PL##########", bank_key: "99900001", account: "################"}
  US: {alpha_3: USA, city: Denver, street: Depot Road, legal_form: Inc., currency: USD,
       postcode: "802##", vat_number: "", bank_key: "999000001", account: "##########"}

# A company's name is a brand and a trade.
brands: [Amber, Basalt, Birch, Cobalt, Copper, Delta, Fjord, Granite, Harbour, Indigo, Juniper, Kestrel,
         Lagoon, Maple, Meridian, Nimbus, Orchard, Pebble, Quartz, Ridge, Saffron, Tundra, Upland, Zenith]
trades: [Bearings, Cables, Castings, Chemicals, Coatings, Controls, Electrics, Fasteners, Filters, Foods,
         Glass, Logistics, Motors, Optics, Packaging, Plastics, Pumps, Textiles, Tools, Valves]

# How someone else writes the words of a company's name and address.
other_spellings: {GmbH: G.m.b.H., SAS: S.A.S., B.V.: BV, S.r.l.: SRL, S.L.: SL, Sp.: Spółka,
                  Werkstraße: Werkstr., Hafenstraße: Hafenstr., Rue: R., Via: V., Calle: C/, Długa: Dluga,
                  Köln: Koeln, Hörsching: Hoersching, Łódź: Lodz}

# How SAP flags a customer or a vendor.
status_flags:
  KNA1: {blocked: {AUFSD: "01"}, deleted: {LOEVM: X}}
  LFA1: {blocked: {SPERR: X, SPERM: X}, deleted: {LOEVM: X}}

job_codes: [ACCOUNTANT, BUYER, ENGINEER, OPERATOR, PLANNER, SALES]

# The chart of accounts. Each range starts at a multiple of 1,000.
account_ranges:
  bank: {first: 113000, count: 15, group: CASH, balance_sheet: X, statement_type: ""}
  receivables: {first: 140000, count: 15, group: RECN, balance_sheet: X, statement_type: ""}
  tax: {first: 154000, count: 15, group: TAX, balance_sheet: X, statement_type: ""}
  payables: {first: 160000, count: 15, group: RECN, balance_sheet: X, statement_type: ""}
  expenses: {first: 400000, count: 40, group: PL, balance_sheet: "", statement_type: X}
  revenue: {first: 800000, count: 40, group: PL, balance_sheet: "", statement_type: X}

# The lines of each document type: account range, debit (S) or credit (H), and percent of the net amount.
postings:
  KR: [[expenses, S, 100], [tax, S, 19], [payables, H, 119]]
  DR: [[receivables, S, 119], [revenue, H, 100], [tax, H, 19]]
  KZ: [[payables, S, 100], [bank, H, 100]]

states:
  US: {AL: Alabama, AZ: Arizona, CA: California, CO: Colorado, FL: Florida, GA: Georgia, IL: Illinois,
       IN: Indiana, MI: Michigan, NV: Nevada, NY: New York, OH: Ohio, OR: Oregon, PA: Pennsylvania,
       TX: Texas, UT: Utah}
  CA: {AB: Alberta, BC: British Columbia, MB: Manitoba, NS: Nova Scotia, "ON": Ontario, QC: Québec}
  DE: {BW: Baden-Württemberg, BY: Bayern, BE: Berlin, HH: Hamburg, HE: Hessen, SN: Sachsen, TH: Thüringen}

country_spellings:
  US: [U.S.A., United States, Untied States, Estados Unidos]
  CA: [Canada, KANADA, CAN]
  DE: [Germany, Deutschland, Germnay, Allemagne]

# No social security number starts with 000, and no card with 0.
producer_numbers: {ssn: "000-##-####", card: "0000 #### #### ####", commission: "1###.####"}
