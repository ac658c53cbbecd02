# Column names that look personal: in English, in German, and as SAP's field names, in that order in each list.
#
# Entries are separated by commas. Letter case, spaces and other separators do not count, so `first name` is also
# FIRSTNAME, first_name and FirstName. Write ae, oe, ue and ss, which match umlauts and ß too.
# `*` is any letters, `#` is a digit, `(a|b)` is either, and `(a|)` may be left out.
# `^` is the start of a name, and `$` is its end, or a number at its end. `alone` and `among_people` take neither.

# A table is about people if its name is in `tables_of_people`, or any of its columns is in `columns_of_people`.
# Or else its name and then its columns are read in order, and the first that is in `people` or in `things` decides.
# A name that is in `not_people`, such as `employee type`, is no sign of people.
tables_of_people: >-
  employees, persons, people, individuals, workers, workforce, payroll, payslip*, salaries, applicants, candidates,
  dependents, dependants, beneficiaries, patients, students, pupils, teachers, members, contacts, users, guests,
  passengers, drivers, subscribers, consumers, donors, volunteers, participants, attendees, leads,
  (user|contact|lead|guest|driver|dependent|individual|emp) $, (user|customer) profile*,
  (user|customer|contact) (address|addresses), address book, ^ (address|addresses) $,
  per (personal|address*|email|phone|national id|emergency contacts), emp (compensation|pay comp*),
  personen*, personalstamm*, mitarbeitende, beschaeftigte, angestellte, benutzer $, nutzer $, kontakte, kontakt $,
  ansprechpartner, patienten*, mitglieder*, *teilnehmer, schueler, studenten, studierende, versicherte, gaeste,
  (lohn|gehalts|entgelt) abrechnung*,
  (pa|pb) ####, ^ (p|it) #### $, infotyp*, adrp, adcp, knvk, usr 02, user addr
columns_of_people: (billing|shipping|delivery|bill|ship) (to|address|) (first|last) name
people: >-
  employee, (emp|empl) (id|no|nr|num|number), employee (id|no|nr|num|number), staff, personnel, person, person id,
  worker, applicant, candidate, patient, patient id, student, student id, member, member id, gender, sex, *birth*, dob,
  ssn, (first|last|given|family) name, name (first|last), (f|l) name, surname, forename, hire date,
  mitarbeiter, mitarbeiter (nr|nummer|id), personal (nr|nummer), pers nr, bewerber*, mitglied, mitglieds (nr|nummer),
  geschlecht, geburts*, vorname, nachname,
  pernr, vorna, nachn
things: >-
  vendor*, supplier*, manufacturer*, company, companies, organi(s|z)ation, organi(s|z)ations, material*, product*,
  article*, plant*, warehouse*, department*, cost (center|centre)*, project*, invoice*, order*, campaign*,
  ^ (store|stores|shop|shops|office|offices|branch|branches|team|teams) $,
  lieferant*, kreditor*, debitor*, hersteller*, firma, firmen*, artikel*, produkt*, werk, werke, filiale*, abteilung*,
  kostenstelle*,
  lifnr, kunnr, matnr, belnr, ebeln, vbeln, saknr, lfa1, kna1, adrc
not_people: >-
  (type|types|category|categories|group|groups|role|roles|class|reason|reasons|count) (id|code|name|) $,
  sales person (id|key), (number|num|no) of, (responsible|contact) (person|employee) (id|name|) $

# Of each kind:
#   within               whole words, anywhere in a column's name
#   within_among_people  the same, and only in a table about people
#   alone                the whole name, but for a number at its end
#   among_people         the same, and only in a table about people
#   unless               whole words that overrule these four
kinds:
  a person's name:
    within: >-
      *first name*, *last name*, *surname*, *forename*, *full name*, *nick name*, *middle name*, patronym*,
      (given|family|maiden|birth|married|preferred|formal|known as|christian|real|second|third) (name|names),
      (middle|mid) (initial|initials|init), (f|l|m) name, (first|frst|last|lst|middle|mid|full|given) (nm|nme),
      name (first|last|middle|full|given|family|lst2), known as,
      (employee|emp|empl|staff|worker|person|individual|contact|contact person|applicant|candidate) (s|) (name|nm),
      (manager|mgr|supervisor|assistant|approver|reviewer|interviewer|recruiter|referrer|mentor) (s|) (name|nm),
      (spouse|child|dependent|dependant|father|fathers|mother|mothers|guardian|relative|kin) (s|) (name|nm),
      (beneficiary|nominee|guarantor|insured|claimant|policyholder|subscriber|donor|witness|signer|signatory) name,
      (patient|pat|doctor|physician|practitioner|nurse|surgeon|clinician|caregiver) (s|) (name|nm),
      (student|pupil|teacher|instructor|trainer|member|participant|attendee|volunteer|visitor|author) (s|) name,
      (requester|requestor|submitter|reporter|assignee|caller|commenter|technician|clerk|cashier) name,
      (buyer|holder|cardholder|passenger|traveler|traveller|driver|guest|sales (person|man|rep)) name,
      name of (the|) (employee|person|contact|manager|applicant|spouse|child|father|mother|patient|representative),
      name on (the|) (card|account), cc owner, contact person $, emergency contact $, next of kin $,
      (account|card) holder (name|) $, salutation, honorific*, title of courtesy, (courtesy|academic|personal) title,
      (academic|honorary|hereditary|professional|generational|royal|social) (prefix|suffix),
      *vorname*, *nachname*, *familienname*, (geburts|maedchen|ruf|zu|spitz|kuenstler|personen|mitarbeiter) name,
      (patienten|bewerber|mitglieds|teilnehmer|kontakt|arzt|fahrer|kindes|versicherten|sachbearbeiter) name,
      (voller|vollstaendiger) name, name (des|der|) (mitarbeiter*|person|bewerber*|kind|kindes|ehe*|patient*),
      namens (zusatz|vorsatz), vorsatzwort, adels (titel|praedikat), (akad|akademischer) (titel|grad), briefanrede,
      ansprech (partner|partnerin|person), kontaktperson, notfallkontakt, *(konto|karten) inhaber*,
      vorna, nachn, nach2, rufnm, midnm, cname, ename, sname, vnamc, nchmc, (f|l) nam (k|r), nabi (k|r), nick (k|r),
      titl2, namzu, namz2, vorsw, vors2, favor, fanam, fgbna, fnac2, fcnam, finit, fnmzu, fvrsw, fvrs2, emftx,
      namev, titel ap, title (aca|royl|sppl), mc name (fir|las), koinh, ccname, eknam, dsnam, pson #, psovn,
      j 1 kfrepre
    within_among_people: >-
      name (prefix|suffix), (prefix|suffix) (title|name), initials, form of address,
      (billing|shipping|delivery|bill|ship) (to|address|) name, *anrede
    alone: initials, inits, spouse, ehepartner, ehegatte
    among_people: >-
      name, names, (display|legal|short|complete|sort|alternate|alternative|former|previous|other|native|local) name,
      (customer|cust|client|user|recipient|payee|partner|parent) name, name (#|) text, first, last, middle, maiden,
      given, prefix, suffix, alias, employee, person, manager, supervisor,
      (kunden|anzeige|empfaenger|such|v|n) name, titel, mitarbeiter, vorgesetzter,
      anred, mc name
    unless: >-
      id, key, nr, (flag|type|format|count|length|order) $, ^ (is|has|show|use|include), company, vendor full,
      supplier full, organi(s|z)ation, product, material, plant, department, country, file, table, path, firma

  a birth date or place:
    within: >-
      *birth*, dob, yob, bday, bdate, brth*, born, date of death, (year|place|cause|time) of death,
      death (date|dt|datetime|time|year|place|cause), deceased (date*|on|at), date (deceased|died), dod $,
      (employee|emp|person|customer|patient|member|applicant|student|child|driver) age, age (in|) years, age at,
      *geburts*, geboren, geb (dat|datum|tag|ort|jahr|land|name), (sterbe|todes) (datum|tag|ort|jahr|ursache),
      verstorben am, lebensalter,
      gbdat, gbort, gblnd, gbdep, gbjhr, gbmon, gbtag, gbpas, fgbdt, fgbot, fgbld, fgdep, deathdt
    among_people: >-
      age, (current|) age (group|band|range|), native (region|place|country) (code|), home town, deceased,
      alter, altersgruppe, heimatort, verstorben
    unless: (flag|format|status|required|verified|reminder|visibility) $, ^ (is|has|show|hide)

  a personal trait:
    within: >-
      *gender*, gndr, sex, sexual*, *ethnic*, racial*, race (code|cd|desc|description|category|group), hispanic*,
      latino, indigenous*, aboriginal*, caste, hukou, *religio*, *nationalit*, *citizenship*, *marital*,
      (civil|family|immigration|residency|refugee|visa) status, married, marriage*, divorce*, widow*,
      wedding date, veteran*, military (status|service|rank|branch), mother tongue, native language,
      (number|num|no) (of|) (children|dependents|dependants), (total|) (children|dependents) count, total children,
      (trade|labor|labour) union, union (member*|dues), political*, criminal*, conviction*, pronoun, pronouns,
      *geschlecht*, *staatsangehoerig*, staatsbuerger*, *konfession*, kirchensteuer*, *familienstand*, fam stand,
      zivilstand, verheiratet, geschieden, verwitwet, (heirats|hochzeits) (datum|tag), muttersprache, ethnie,
      ethnisch*, migrationshintergrund, aufenthalts (status|titel|erlaubnis), anzahl (der|) kinder,
      kinder (zahl|anzahl|freibetrag|freibetraege), gewerkschaft*, vorstrafe*, fuehrungszeugnis,
      gesch, sexkz, xsex (m|f|u), fasex, parge, natio, nati2, nati3, fanat, famst, famdt, anzkd, konfe, kitxt, racky,
      ethen, milsa, vetst, marst
    within_among_people: race, citizen, minority, demographics, country of origin
    among_people: >-
      children, dependents, dependants, relationship status, faith, denomination, tribe, military,
      kinder, herkunft, herkunftsland, nation,
      resis, vets
    unless: (format|required|visibility) $

  a picture, signature or CV:
    within: >-
      (profile|employee|passport|user|contact) (photo|picture|pic), biometric*, curriculum vitae,
      pass (bild|foto), profilbild, lebenslauf
    among_people: >-
      (photo|photograph|picture|portrait|avatar|image|signature|resume|cv) (url|path|file|data|text|), cover letter,
      foto, bild, lichtbild, unterschrift
    unless: (id|type|flag|date|size) $, ^ (is|has)

  health:
    within: >-
      *diagnos(is|es|e|en), (diag|dx) (code|cd), icd (#|##|code), *disabilit*, handicap*,
      medical (condition*|history|record*|note*|exam*|leave|certificate|restriction*), medication*, allergy, allergies,
      blood (type|group|pressure|sugar|glucose), health (condition*|status|problem*|issue*|note*), mental health,
      chief complaint, sick*, illness*, pregnan*, maternity*, vaccination*, immuni(s|z)ation*, bmi, body mass index,
      tobacco (use|user|usage), smoker, smoking status, (alcohol|drug|substance) (use|abuse|test*), hiv,
      *behinderung*, *schwerbehind*, gdb, krank (heit*|meldung*|tage|schreibung|geschrieben), ^ krank $,
      kranken (kasse*|versicherung*|stand|tage|geld|akte), *erkrankung*, arbeitsunfaehig*, anamnese*, allergie,
      allergien, medikation*, impf (status|datum|ung|ungen), pflege (grad|stufe), blutgruppe, blutdruck, raucher,
      schwanger*, mutterschutz*, entbindung*,
      sbgru, sbpro, sbfak, sbart, sbadt, dianr
    within_among_people: >-
      disease*, symptom*, injury, injuries, impairment*, prescription*, vaccine*, smoking, heart rate, systolic,
      diastolic, cholesterol, diabetes, dietary,
      befund*, medikament*, therapie*
    among_people: >-
      disabled, challenged, challenge status, (body|) (height|weight) (cm|kg|), drug, dosage, treatment,
      koerper (groesse|gewicht), gewicht,
      disab
    unless: (record|diagnosis|medication|prescription|allergy) (id|key) $

  pay:
    within: >-
      *salary*, *salaries*, wage, wages, remuneration*, stipend, emolument*, ctc $, compa ratio, range penetration,
      (base|basic|gross|net|annual|monthly|weekly|daily|hourly|overtime|total|regular|variable|holiday|home) pay,
      pay (rate|amount), rate of pay, pay comp (onent|) value, (annual|total|base|target) (comp|compensation),
      compensation (basis|amount|rate), (annual|monthly|yearly|household|personal|family) income, credit score,
      severance*, garnishment*,
      gehalt, gehaelter, gehalts*, (brutto|netto|grund|jahres|monats|fest|ziel|tarif|basis) (gehalt|entgelt|verdienst),
      *jahresgehalt*, *monatsgehalt*, wunschgehalt, *lohn, lohn (betrag|summe|steuer), *einkommen,
      (jahres|monats|gesamt|steuer|sv) brutto, (jahres|monats) netto, bezuege, besoldung*, abfindung*, *pfaendung*,
      (weihnachts|urlaubs|kinder|eltern|kurzarbeiter) geld, entgelt (gruppe|stufe|umwandlung), lohngruppe, tantieme,
      bet ##, ansal
    within_among_people: >-
      (bonus|commission|earnings|income|allowance|allowances|deduction|deductions|incentive|pension|compensation) $,
      (bonus|commission|earnings|allowance|deduction|incentive|pension) (amount|amt|pct|percent|percentage|target|rate),
      (hourly|daily|monthly|weekly|annual|overtime|comp) rate, (pay|compensation) (scale|) (grade|level|band|step),
      pay scale group, (gross|net|taxable) (amount|earnings|ytd), (employee|employer) contribution, tax withheld,
      stock (option*|grant*),
      *verguetung, *praemie, *zulage, *zuschlag, provision $, tarif (gruppe|stufe), auszahlung (s betrag|)
    among_people: >-
      pay, rate, gross, net, sal, comm, entgelt, verdienst, brutto, netto, stundensatz,
      betrg, trfgr, trfst, vglgr, vglst
    unless: >-
      (currency|frequency|type|date|id|key|account|period|unit|reason|flag|eligible|status) (code|name|text|) $,
      (wage|salary) (type|account|currency|frequency) (description|desc|group), minimum wage, ^ (is|has),
      waehrung, gehalts (art|datum|konto), mindestlohn

  contact details:
    within: >-
      *email $, emails $, *email (#|) (address|addresses|addr|adresse|adr), mail (address|addr|adresse|adr),
      email (home|work|private|personal|business|office|primary|secondary|alt|alternate|other|from|to|cc|bcc) $,
      email (normalized|canonical|lower|hash|text|value|privat|dienstlich|geschaeftlich),
      *phone, *phone (no|nr|num|number|numbers)*, phone (home|work|mobile|office|fax|ext|extension), phones $, tel,
      tel (no|nr|num|number), (mobile|mob|cell|cellular|contact|fax|ph|pager|sms) (no|nr|num|number), fax, telefax*,
      facsimile*, telex*, landline, msisdn, whatsapp, skype, ip (address|addr|adresse),
      (client|remote|browser|customer|user|login|sign in|signup|registration|last) ip, remote addr,
      *telefon*, *rufnummer, handy, (handy|mobil|mobilfunk|fax) (nr|nummer), durchwahl, festnetz*,
      smtp (addr|srch), telf #, telfx, telbx, teltx, telx1, telnr, faxnr, tel extens, usrid long, ektel, dstel,
      ztelf, ztlfx
    within_among_people: >-
      (mobile|mobil|cell|mail|pager) $, (linkedin|twitter|facebook|instagram|xing) (url|handle|profile|) $,
      contact (info|information|details), ^ num 0# $
    alone: mail, mobile, mobil, cell, (home|work|private|personal|business|contact) (mobile|cell|mail)
    among_people: extension, ext, ip
    unless: >-
      type, flag, count, status, opt*, verified, confirmed, sent, subject, template, date, is, has, do not, no email $,
      (id|key|at|consent|enabled|allowed|valid|format|usage|brand|model|service|country|preference) $,
      ^ (send|notify|allow|accepts|receive|show|hide|use|can), smartphone, headphone, microphone, iphone, typ, art

  a home address:
    within: >-
      (home|private|personal|residential|residence|permanent) (address*|addr|street|city|zip*|post (code|)|postal code),
      (employee|emp|patient|member|student|applicant|candidate) (address*|addr|street|city|zip*|post code|postal code),
      (place|city) of residence, (privat|wohn|heimat|melde) (adresse|anschrift), wohnort, *wohnsitz
    within_among_people: >-
      (address|addr) (line|) $, address line, street, (house|apartment|apt|flat|building) (no|nr|num|number),
      (city|town|suburb|locality|municipality) (name|) $, zip, zip code, (post|postal) code, po box, care of,
      latitude, longitude, (geo|spatial) location,
      *adresse, *anschrift, *strasse, strasse hausnummer, *haus (nr|nummer), *plz, postleitzahl, ort, ortsteil, stadt,
      *(adress|adressierungs|anschriften) zusatz, postfach,
      stras, hsnmr, locat, pstlz, pfach, bkplz, bkort, str suppl, name co
    among_people: >-
      (mailing|postal|current|full|formatted) address, apartment, county, district, lat, lon, lng, coordinates,
      pin code, str, gemeinde, landkreis,
      adr, posta, bldng, or (1|2) kk, conkk
    unless: >-
      (id|key|type|flag|count|status|usage|date|verified|format|uuid|guid) $, ^ (is|has|same), company, employer,
      vendor, supplier, office, work, business, bank, branch, plant, store, site, school, web, mac, firma, firmen*

  a bank account or card:
    within: >-
      *iban, iban*, bban, bank (account|acct|acc|ac) (no|nr|num|number|), account (no|number) bank,
      (checking|savings|deposit|payee|beneficiary) (account|acct) (no|num|number), clabe,
      (credit|debit|payment) card (no|nr|num|number|) $, card (no|nr|num|number), cc (no|num|number), masked (pan|card),
      (card|cc) (last (4|four)|exp|expiry|expiration|security code), (card|cc) exp (month|year), cvv, cvc,
      konto nummer, bankkonto*, bankverbindung, kreditkarte, *karten (nr|nummer),
      bankn, zbnkn, ccnum
    alone: pan, (exp|expiry|expiration) (month|year), last (4|four) (digits|)
    among_people: (account|acct|acc) (no|num|number), (konto|kto) (nr|)
    unless: >-
      type, currency, country, gl, typ, (id|key|flag|status|date|name|verified|text|from) $, ^ (is|has), house bank

  a tax or identity number:
    within: >-
      ssn, social (security|insurance)*, soc sec*, national (id|identifier|identity|identification|insurance)*, nino,
      ni (no|number), tax (payer|) (id|identifier|identification|no|nr|num|number), tax file number, itin, *passport*,
      (personal|person|citizen|resident) (identification|identity) (no|number|code), (government|govt) id,
      (identity|identification) (document|doc) (no|number), (identity|bp identification) (no|number), fiscal code,
      (driver|drivers|driver s|driving) (licence|license|lic)*, (id|identity) card*,
      (visa|work permit|residence permit|permit|green card|alien registration) (no|number),
      (health|medical) insurance (id|no|number), (nhs|medicare|medicaid) (id|no|number), mrn,
      (license|licence|number) plate, aadhaar*, aadhar*, nric, pesel, curp, bsn, codice fiscale, personnummer,
      steuer (id|idnr|nr|nummer|identifikation*|klasse), *sozialversicherungs (nr|nummer), *versicherten (nr|nummer),
      (renten|kranken) versicherungs (nr|nummer), (sv|rv|kv|ahv) (nr|nummer), *ausweis (nr|nummer), personalausweis*,
      reisepass*, pass (nr|nummer), fuehrerschein*, (kfz|auto) kennzeichen,
      perid, icnum, icold, stcd #, stenr, rvnum, strkl, taxnum, taxnumxl, bp tax (long|) number, j 1 ipanno
    within_among_people: >-
      (license|licence|insurance|policy|identification|pan) (no|num|number), versicherungs (nr|nummer),
      identifikations (nr|nummer)
    alone: tin, sin, nin, cpf, tfn, dni, nie, rg, rne, idnumber
    among_people: drivers, uan, nir, docn, idnum
    unless: >-
      type, category, country, vat, umsatzsteuer*, ust, typ, (flag|status|verified|required|format|rate) $, ^ (is|has)

  a secret:
    within: >-
      *password*, passwd, pwd, passphrase, passcode, (pass|pw) hash, secret, pin (hash|number),
      (security|secret) answer, (api|private) key, (access|refresh|auth|api|reset|session|remember) token,
      (recovery|backup) (code|codes),
      *passwort*, kennwort, geheimzahl,
      bcode, ocod #, pwd salted hash
    among_people: pass, pw, pin, salt
    unless: >-
      date, changed, expir*, policy, (id|at|time|type|flag|count|length|required|attempts|state|status|change) $,
      ^ (is|has|must|force)

# Values that look personal, as regular expressions for the whole value, which both Python and RE2 must read.
# Bare digits could be any key, so most of these need their usual punctuation.
values:
  IBANs: ['[A-Z]{2}\d\d( ?[A-Z0-9]){11,30}']
  email addresses: ['[^@ ]+@[^@ ]+[.][^@ ]+']
  card numbers:
    - '[3-6]\d{3}([- ]?\d{4}){3}'
    - '3[47]\d\d[- ]?\d{6}[- ]?\d{5}'
  social security numbers:
    - '\d{3}-\d\d-\d{4}'  # United States
    - '\d\d ?[0-3]\d[01]\d{3} ?[A-Z] ?\d{3}'  # Germany
    - '756\.\d{4}\.\d{4}\.\d\d'  # Switzerland
  tax numbers:
    - '\d{2,3}/\d{3}/\d{5}|\d{3}/\d{4}/\d{4}'  # Germany
    - '[A-Z]{6}\d\d[A-Z]\d\d[A-Z]\d{3}[A-Z]'  # Italy
    - '\d{3}\.\d{3}\.\d{3}-\d\d'  # Brazil
  phone numbers:
    - '\+[1-9]([-/() ]{0,3}\d){9,14}'
    - '(\(0?[1-9]\d{1,4}\) ?|0[1-9]\d{1,3}( ?[-/] ?| ))\d{3}([- ]?\d){3,6}'
    - '[2-9]\d\d[-. ][2-9]\d\d[-. ]\d{4}'
# These keep a column out of failing rows, but `dq add` does not call a column sensitive for them.
street_addresses:
  - '(?i:.*(str(asse|aße|\.)|weg|allee|platz|gasse) ?\d+.*)'
  - '(?i:\d+ .+ (street|st|road|rd|avenue|ave|lane|drive)\b.*)'
