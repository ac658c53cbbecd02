# Column names that look personal: in English, in German, and as SAP's field names.
#
# Entries are separated by commas. Letter case, spaces and other separators do not count, so `first name` is also
# FIRSTNAME, first_name and FirstName. Write ae, oe, ue and ss, which match umlauts and ß too.
# `*` is any letters, `#` is a digit, `(a|b)` is either, and `(a|)` may be left out.

# A table is about people if its name is in `tables_of_people`. Or else its name and then its columns are read in
# order, and the first that is in `people` or in `things` decides.
tables_of_people: >-
  employees, persons, people, workers, workforce, payroll, applicants, candidates, patients, students, members,
  contacts, users, personen*, personalstamm*, pa ####
people: >-
  pernr, employee, emp (id|no|nr|num|number), employee (id|no|nr|num|number), staff, personnel, person, person id,
  worker, applicant, candidate, patient, student, member, gender, *birth*, dob, first name, last name, surname,
  mitarbeiter, mitarbeiter (nr|nummer|id), personal (nr|nummer), pers nr, bewerber*, geschlecht, geburts*, vorname,
  nachname
things: >-
  lifnr, kunnr, matnr, belnr, ebeln, vbeln, saknr, lfa1, kna1, vendor*, supplier*, company, companies, material*,
  product*, article*, plant*, department*, cost (center|centre)*, project*, invoice*, order*,
  lieferant*, kreditor*, debitor*, firma, firmen*, artikel*, produkt*, werk, werke, abteilung*, kostenstelle*

# Of each kind:
#   within        whole words, anywhere in a column's name
#   alone         the whole name, but for a number at its end
#   among_people  the same, and only in a table about people
#   unless        whole words that overrule these three
kinds:
  a person's name:
    within: >-
      *first name*, *last name*, *surname*, *forename*, *full name*, *nick name*,
      (given|family|middle|maiden|birth|preferred|formal|known as|christian) (name|names), middle (initial|initials),
      (f|l|m) name, (first|last|middle|full) nm, name (first|last|middle|full|given|family|lst2),
      (employee|emp|staff|worker|person|contact|contact person|manager|supervisor|applicant|candidate|patient) (name|nm),
      (student|member|driver|spouse|child|dependent|dependant|father|mother|guardian|beneficiary) (s|) name,
      (approver|requester|requestor|recruiter|buyer|holder|cardholder|passenger|guest|sales (person|rep)) name,
      name of (the|) (employee|person|contact|manager|applicant|spouse|child), contact person, emergency contact,
      next of kin, (account|card) holder,
      *vorname*, *nachname*, *familienname*, (geburts|maedchen|ruf|zu|spitz|personen|mitarbeiter) name,
      (voller|vollstaendiger) name, name (des|der|) (mitarbeiter*|person|bewerber*), ansprechpartner*, *kontoinhaber*,
      vorna, nachn, nach2, rufnm, midnm, cname, ename, sname, vnamc, nchmc, fnamk, lnamk, fnamr, lnamr, favor, fanam,
      fgbna, namev, koinh, emftx
    alone: initials, inits, spouse, ehepartner
    among_people: >-
      name, names, (display|legal|short|customer|client|user|kunden|anzeige) name, name text, first, last,
      employee, person, manager, supervisor, mitarbeiter, vorgesetzter
    unless: >-
      id, key, nr, company, vendor full, supplier full, organi(s|z)ation, product, material, plant, department, country,
      file, table, path, firma

  a birth date or place:
    within: >-
      *birth*, dob, born, *geburts*, geboren, geb (dat|datum|tag|ort|jahr), date of death, death date,
      (sterbe|todes) (datum|tag), (employee|person|customer|patient) age, age (in|) years, lebensalter,
      gbdat, gbort, gblnd, gbdep, gbjhr, gbmon, gbtag, gbpas, fgbdt, fgbot, fgbld, deathdt
    among_people: age, alter

  a personal trait:
    within: >-
      *gender*, sex, sexual*, *ethnic*, racial*, race (code|desc|description|category|group), hispanic*, *religio*,
      *nationalit*, *citizenship*, *marital*, (civil|family) status, married, marriage*, veteran*, military status,
      (number|num|no) (of|) (children|dependents|dependants), (trade|labor|labour) union, union member*,
      political*, criminal*, pronoun, pronouns,
      *geschlecht*, *staatsangehoerig*, staatsbuerger*, *konfession*, *familienstand*, zivilstand, verheiratet,
      ethnie, ethnisch*, anzahl (der|) kinder, kinder (zahl|anzahl|freibetrag), gewerkschaft*, vorstrafe*,
      gesch, sexkz, xsexm, xsexf, fasex, natio, nati2, nati3, fanat, famst, famdt, anzkd, konfe, kitxt, racky, ethen,
      marst
    among_people: race, children, dependents, salutation, anrede, anred, kinder, herkunft

  health:
    within: >-
      *diagnos(is|es|e|en), *disabilit*, handicap*, medical (condition|history|record*|note*), medication*, allergy,
      allergies, blood (type|group), health (condition|status), sick*, illness*, pregnan*, maternity*, icd (##|code),
      *behinderung*, *schwerbehind*, gdb, krank*, blutgruppe, schwanger*, mutterschutz*, sbgru, sbpro
    among_people: disabled, smoker

  pay:
    within: >-
      *salary*, *salaries*, wage, wages, remuneration*, (base|basic|gross|net|annual|monthly|hourly|overtime|total) pay,
      pay (rate|amount), (annual|total|base) (comp|compensation), (annual|monthly|yearly|household|personal) income,
      severance*, garnishment*, compa ratio,
      gehalt, gehaelter, gehalts*, (brutto|netto|grund|jahres|monats|fest|ziel|tarif|basis) (gehalt|entgelt|verdienst),
      *jahresgehalt*, *monatsgehalt*, *lohn, lohn (betrag|summe), *einkommen, (jahres|monats) (brutto|netto), bezuege,
      abfindung*, pfaendung*, weihnachtsgeld, urlaubsgeld,
      bet ##, ansal
    among_people: >-
      pay, income, earnings, compensation, (annual|target|) bonus (amount|), commission, (hourly|daily|monthly) rate,
      pay (grade|level), entgelt, verguetung, praemie, provision, zulage, brutto, netto, stundensatz, betrg, trfgr, trfst
    unless: currency, type, frequency, date, id, account, waehrung, gehalts (art|datum|konto)

  contact details:
    within: >-
      *email*, mail (address|addr|adresse), *phone, *phone (no|nr|num|number|numbers), tel, tel (no|nr|num|number),
      (mobile|cell|contact|fax) (no|nr|num|number), fax, telefax*, ip (address|addr|adresse),
      *telefon*, *rufnummer, handy, (handy|mobil|mobilfunk|fax) (nr|nummer), durchwahl,
      smtp addr, telf #, telfx, telnr, tel extens, mob number, usrid long
    alone: mail, mobile, mobil, cell, (home|work|private|personal|business) mobile
    unless: >-
      type, id type, flag, count, status, opt*, verified, sent, subject, template, date, is, has, smartphone, headphone,
      microphone, typ, art

  a home address:
    within: >-
      (home|private|personal|residential|residence|employee) (address*|addr|street|city|zip*|post (code|)|postal code),
      place of residence, (privat|wohn|heimat) (adresse|anschrift), wohnort, wohnsitz
    among_people: >-
      (street|mailing|postal|) (address|addr) (line|), street (name|), house (no|number), city, town, zip (code|),
      (post|postal) code, latitude, longitude,
      adresse, anschrift, strasse (hausnummer|), haus (nr|nummer), plz, postleitzahl, ort, stadt,
      stras, hsnmr, locat, pstlz

  a bank account or card:
    within: >-
      *iban, iban*, bank (account|acct|acc) (no|nr|num|number|), account (no|number) bank,
      (credit|debit|payment) card, card (no|nr|num|number), cc (no|num|number), cvv, cvc,
      konto nummer, bankkonto*, bankverbindung, kreditkarte*, karten (nr|nummer), bankn, ccnum
    alone: pan
    among_people: (account|acct) (no|number), konto (nr|)
    unless: type, currency, country, gl, typ

  a tax or identity number:
    within: >-
      ssn, social (security|insurance)*, national (id|identifier|identity|identification|insurance)*, nino,
      ni (no|number), tax (payer|) (id|identifier|identification|no|nr|num|number), tax file number, itin, *passport*,
      (driver|drivers|driver s|driving) (licence|license)*, (id|identity) card*, (visa|permit) (no|number),
      (health|medical) insurance (id|no|number), (license|licence) plate,
      steuer (id|nr|nummer|identifikation*|klasse), *sozialversicherungs (nr|nummer), *versicherten (nr|nummer),
      (renten|kranken) versicherungs (nr|nummer), (sv|rv|ahv) (nr|nummer), *ausweis (nr|nummer), personalausweis*,
      reisepass*, pass (nr|nummer), fuehrerschein*, kfz kennzeichen,
      perid, icnum, stcd #, stenr, rvnum, taxnumxl
    alone: tin, sin, nin, cpf
    unless: type, category, country, vat, umsatzsteuer*, ust, typ

  a secret:
    within: "*password*, passwd, pwd, secret, *passwort*, kennwort, pin (hash|number), security answer"
    unless: date, changed, expir*, policy
