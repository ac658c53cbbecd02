# What a column is to the search for duplicates. roles.py reads it.

# A column has the first role whose pattern fits its whole name, in lower case, without accents, separators or a last digit.
names:
  ignored: >-
    .*(created|changed|modified|updated|entered)(by|on|at|date|user)?.*|ernam|aenam|uname|crusr|chusr|erdat|aedat|sortl|mcod
    |busort|mc(name|city|street)|(user|file|host|bank|country|state|region|county|province|manager|owner|group|type)name
    |.*(country|land|state|regio|region|province|county|fax|telfx|url|website|status|category|title|salutation|anred)(code)?
    |.*(birthplace|placeofbirth|birthname|maidenname|middlename|namemiddle|geburtsort|geburtsname|gbort|midnm)|banka|bankl
    |.*(comment|note|remark)s?
  email: .*(email|mailaddr|smtpaddr|correo|courriel).*|mail|intad
  iban: .*iban.*|bankn|(bank|bsb|sortcode)(acct|account)(number|no)?|(bank)?konto(nr|nummer)|bankkonto|rekeningnummer|rib|clabe|cuentabancaria
  tax_number: >-
    stceg|stcd|stenr|taxnum(xl)?|(.*(vat|tax|steuer)|ust)(id|idnr|no|nr|num|number|nummer|reg.*|code)|vat|tin|ein|abn|nif|cif
    |cnpj|cpf|gstin|siren|duns(number)?|ssn|soc(ial)?sec(urity)?(id|no|number)?|nationalid|perid|passport(no|number)?|bsn|nino
    |dni|nie|nip|regon|pesel|siret|codicefiscale|partitaiva|piva|kvk(nummer)?|btw(nummer)?|rfc|cuit|org(nr|nummer)|svn(r|ummer)
    |(business|nhs|nationalinsurance|(business|company)reg(istration)?)(no|number)|personnummer|acn|ahv(nr|nummer)?|nipc
  phone: .*(phone|telefon|telefoon|mobile|handy).*|tel|telf|tel(no|nr|num|number)|mobil|cell|mobnumber|telnrlong
  birth_date: .*(birth|geburt|naissance|nacimiento|geboorte).*|dob|born|gbdat|gebdat|gebdatum
  gender: gender|sex[eo]?|gesch|geschlecht|geslacht|sesso|kon|płec
  first_name: .*(first|given|fore|christian)name|namefirst|namev|namef|fname|first|given|vorna(me)?|prenom|voornaam|nombre|imie
  last_name: .*(last|family|sur)name|namelast|namel|lname|last|nachn(ame)?|familienname|achternaam|tussenvoegsel|.*apellidos?|cognome|nazwisko|sobrenome
  house_number: (house|street|building)(no|nr|num|number)|hsnmr|hausn(r|ummer)|huisn(r|ummer)
  postcode: .*(zip|zipcode|postcode|postalcode|postleitzahl|plz)|pstlz|postal|codepostal|cp|cap|cep|codigopostal|kodpocztowy
  city: .*(city|town|suburb|locality)(name)?|ort|ort0|stadt|wohnort|ville|plaats|woonplaats|ciudad|localidad|municipality|poblacion|municipio|miasto|citta|comm?une|cidade
  street: .*(street|strasse|address|addr|adresse|anschrift)(name|line)?|stras|str|rue|straat|adres|calle|direccion|indirizzo|ulica|endereco|logradouro
  person: (full|person|contact|employee|patient|member|display)name|contact(person)?|person|employee|ename|ansprechpartner
  company: >-
    (company|business|firm|legal|trade|org|organi[sz]ation|vendor|supplier)(name)?|nameorg|namegrp|firma|firmenname|lieferant
    |organizationbpname|raisonsociale|bedrijfsnaam|razonsocial|butxt
  # People or companies: the values tell.
  name: .*name|naam|nome?|nazwa|customer|client|kunde|account|partner|maktx|description|bezeichnung

# Else it has the first role whose pattern fits most of its values, in lower case.
values:
  birth_date: '19\d\d[./-]?[01]\d[./-]?[0-3]\d|\d\d?[./-]\d\d?[./-]19\d\d'
  ignored: '(\d{4}[./-]\d\d?[./-]\d\d?|\d\d?[./-]\d\d?[./-]\d{2,4}|20\d\d[01]\d[0-3]\d)([ t].*)?'
  email: '[^@\s]+@[^@\s]+\.[^@\s]+'
  iban: '[a-z]{2}\d\d( ?[a-z0-9]){11,30}'
  tax_number: '(at|be|bg|che|cz|de|dk|el|es|fi|fr|gb|hu|ie|it|lu|nl|pl|pt|ro|se|si|sk)[ -]?[a-z]?([ .]?[1-9])([ .]?\d){7}[0-9a-z .-]{0,6}'
  phone: '(\+\d|\(\d|0\d+[ /-])[\d ()/.-]{6,}|\d{3}[ ./-]+\d{3}[ .-]\d{4}'
  street: '\d+\w?,? .*[a-z]{3}.*|\D{4,}[ ,.]\d{1,4}([^\d%].{0,8})?|.{3,}(street|road|avenue|place|lane|drive|crescent|close|stra(ss|ß)e|str\.?|weg|platz|allee|straat)'

# Else a column just after the street has the first of these roles that fits, if no other has it.
after_street:
  postcode: '\d{4,5}(-\d{3,4})?|\d{2,3}[ -]\d{2,4}|\d{4} ?[a-z]{2}|[a-z]\w{1,3} ?\d[a-z]\w'
  city: '\D{3,}'

# A name counts only if half of the values fit, since `customer` may hold numbers and `phone_verified` a flag.
needs:
  phone birth_date iban tax_number: '(\D*\d){4}.*'
  name company person first_name last_name street city: '.*[^\W\d]{2}.*'
  email: '.*@.*'
