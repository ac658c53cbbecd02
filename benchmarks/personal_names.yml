# Column names of public schemas, held out for measuring the recogniser of personal columns. They were chosen and
# labelled without reading or running the recogniser.
# Do not add a name to dq_monitor/project/personal_data.yml because it is missed here: the figures would then mean nothing.
#
# The labels are model-labelled. A `+` marks a person's name or title, birth, death, traits, health, pay or home
# address, and any phone, email, bank account, card, password, tax or identity number. Keys, user names, free
# comments, dates of employment, and a company's name, address and VAT number are not marked.
# Where that rule is silent, a photo is marked, and a job title, a language, a bank's code, an IP address, and the
# state and country of an address are not.

SAP:
  # From github.com/sirhcrd/sirhcrd.github.io, without the customer's own fields and the two that replication adds
  pa0002: >-
    mandt nacon +anzkd +famdt +famst +konfe sprsl +nati3 +nati2 +natio +gbort +gbdep +gblnd +gbdat +gesch +anred permo
    +perid +gbpas +gbjhr +gender_si +namz2 +vnamc +nchmc +gbtag +gbmon +nickr +fnamk +nickk +nabir +nabik +lnamr
    +fnamr +lnamk knznm +midnm +rufnm aedtm itbld ordex refex itxex histo uname seqnr flag1 begda endda sprps objps
    subty pernr preas flag2 +vors2 +nach2 +vorsw +namzu +titl2 +titel +cname +vorna +name2 flag3 +nachn +inits grpvl
    rese2 rese1 flag4
  but000: >-
    client name_grp1 partgrptyp mem_house +children perno +deathdt +birthdt bu_langu xubname +xsexu persnumber cndsc
    cntax +natio jobgr emplo +marst +birthpl +xsexf +xsexm langu_corr name_grp2 mc_name1 mc_name2 valid_from +gender
    birthdt_status kbankl kbanks bp_sort par_rel natpers xpcpt valid_to db_key crusr is_org_centre td_switch addrcomm
    partner_guid chtim chdat chusr crtim crdat namcountry nameformat +initials xblck napr bp_eew_dummy print_mode
    not_lg_competent not_released contact bu_logsys +title_let augrp xdele name_org1 +title source bu_sort2 bu_sort1
    bpext bu_group bpkind type partner bbp_ipisp name_org2 +nickname +name_first +name1_text +prefix2 +prefix1
    +title_royl +title_aca2 +title_aca1 +namemiddle +name_last2 +name_lst2 +name_last name_org3 location_3 location_2
    location_1 liquid_dat found_dat legal_org ind_sector legal_enty name_org4
  adr6: >-
    client valid_to valid_from tnef encode r3_user dft_receiv +smtp_srch +smtp_addr home_flag flg_nouse flgdefault
    consnumber date_from persnumber addrnumber
  knbk: >-
    mandt kunnr banks bankl +bankn bkont bvtyp xezer bkref +koinh ebpp_accname ebpp_bvstatus kovon kobis
  bnka: >-
    bicky rccode iban_rule sdd_b2b sdd_cor1 sdd_rtrans vers mandt ort01 banks bankl erdat ernam banka provz stras
    swift chkme bgrup xpgro loevm bnklz +pskto adrnr brnch
  ska1: >-
    mustr glaccount_type func_area mcod1 xspep xspeb xspea xloev vbund ktoks mandt gvtyp ernam erdat bilkt sakan xbilk
    saknr ktopl
  marm: >-
    mandt ty2tq capause max_stack nest_ftr gtin_variant bflme_marm msehi kzwso xbeww xfhdw mesrt atinn mesub gewei
    brgew voleh volum meabm hoehe breit laeng numtp ean11 eannr umren umrez meinh matnr
  mast: >-
    mandt matnr werks stlan stlnr stlal losvn losbs andat annam aedat aenam cslty
  t023: >-
    gewei price_group def_schdsc anlkl ekwsl bklas j_1bnbm begru mandt abtnr wwgpa wwgda lref3 spart matkl
  tcurr: >-
    mandt kurst fcurr tcurr gdatu ukurs ffact tfact
  # From github.com/pkosnik1/plsql: the infotypes' own fields, without the shared key and header and three that the
  # migration adds
  ps0006: >-
    anssa +name2 +stras +ort01 +ort02 +pstlz land1 +telnr entkm wkwng busrt +locat +adr03 +adr04 +hsnmr +posta +bldng
    +floor strds entk2 com01 +num01 com02 +num02 com03 +num03 com04 +num04 com05 +num05 com06 +num06 indrl counc rctvc
    +or2kk +conkk +or1kk railw
  ps0009: >-
    opken +betrg waers anzhl zeinh bnksa zlsch +emftx +bkplz +bkort banks bankl +bankn bankp bkont swift dtaws dtams
    +stcd2 +pskto esrnr esrre esrpz emfsl zweck bttyp payty payid ocrsn bondt bkref +stras debit +iban

English:
  # From github.com/GoogleCloudPlatform/cortex-data-foundation, after Salesforce's objects
  contacts: >-
    Id MasterRecordId AccountId +LastName +FirstName +Salutation +Name RecordTypeId +OtherStreet +OtherCity OtherState
    +OtherPostalCode OtherCountry +OtherLatitude +OtherLongitude OtherGeocodeAccuracy +MailingStreet +MailingCity
    MailingState +MailingPostalCode MailingCountry +MailingLatitude +MailingLongitude MailingGeocodeAccuracy +Phone
    +Fax +MobilePhone +HomePhone +OtherPhone +AssistantPhone ReportsToId +Email Title Department +AssistantName
    LeadSource +Birthdate Description OwnerId CreatedDate CreatedById LastModifiedDate LastModifiedById SystemModstamp
    LastActivityDate LastCURequestDate LastCUUpdateDate LastViewedDate LastReferencedDate EmailBouncedReason
    EmailBouncedDate IsEmailBounced +PhotoUrl Jigsaw JigsawContactId IndividualId
  cases: >-
    Id MasterRecordId CaseNumber ContactId AccountId EntitlementId ParentId +SuppliedName +SuppliedEmail
    +SuppliedPhone SuppliedCompany Type RecordTypeId Status Reason Origin Language Subject Priority Description
    IsClosed ClosedDate IsEscalated OwnerId SlaStartDate SlaExitDate CreatedDate CreatedById LastModifiedDate
    LastModifiedById SystemModstamp +ContactPhone +ContactMobile +ContactEmail +ContactFax Comments LastViewedDate
    LastReferencedDate
  # From github.com/orangehrm/orangehrm
  hs_hr_employee: >-
    emp_number employee_id +emp_lastname +emp_firstname +emp_middle_name +emp_nick_name +emp_smoker +ethnic_race_code
    +emp_birthday +nation_code +emp_gender +emp_marital_status +emp_ssn_num +emp_sin_num +emp_other_id
    +emp_dri_lice_num emp_dri_lice_exp_date +emp_military_service emp_status job_title_code eeo_cat_code work_station
    +emp_street1 +emp_street2 +city_code coun_code provin_code +emp_zipcode +emp_hm_telephone +emp_mobile
    +emp_work_telephone +emp_work_email +sal_grd_code joined_date +emp_oth_email termination_id custom1 custom2
    custom3 custom4 custom5 custom6 custom7 custom8 custom9 custom10 org_id
  hs_hr_emp_basicsalary: >-
    id emp_number +sal_grd_code currency_id +ebsal_basic_salary payperiod_code salary_component comments
  hs_hr_emp_emergency_contacts: >-
    emp_number eec_seqno +eec_name eec_relationship +eec_home_no +eec_mobile_no +eec_office_no
  hs_hr_emp_passport: >-
    emp_number ep_seqno +ep_passport_num ep_passportissueddate ep_passportexpiredate ep_comments ep_passport_type_flg
    ep_i9_status ep_i9_review_date cou_code
  hs_hr_emp_directdebit: >-
    id salary_id dd_routing_num +dd_account +dd_amount dd_account_type dd_transaction_type
  hs_hr_emp_work_experience: >-
    emp_number eexp_seqno eexp_employer eexp_jobtit eexp_from_date eexp_to_date eexp_comments eexp_internal
  # From github.com/opencart/opencart
  oc_customer: >-
    customer_id customer_group_id store_id language_id +firstname +lastname +email +telephone +fax +password +salt
    cart wishlist newsletter address_id custom_field ip status safe token code date_added
  oc_customer_affiliate: >-
    customer_id company website tracking +commission +tax payment +cheque +paypal bank_name bank_branch_number
    bank_swift_code +bank_account_name +bank_account_number custom_field status date_added
  oc_coupon: >-
    coupon_id name code type discount logged shipping total date_start date_end uses_total uses_customer status
    date_added
  oc_currency: >-
    currency_id title code symbol_left symbol_right decimal_place value status date_modified
  oc_category: >-
    category_id image parent_id top column sort_order status date_added date_modified
  # From github.com/osTicket/osTicket
  staff: >-
    staff_id dept_id role_id username +firstname +lastname +passwd backend +email +phone +phone_ext +mobile signature
    lang timezone locale notes isactive isadmin isvisible onvacation assigned_only show_assigned_tickets change_passwd
    max_page_size auto_refresh_rate default_signature_type default_paper_size extra permissions created lastlogin
    passwdreset updated
  ticket: >-
    ticket_id ticket_pid number user_id user_email_id status_id dept_id sla_id topic_id staff_id team_id email_id
    lock_id flags sort ip_address source source_extra isoverdue isanswered duedate est_duedate reopened closed
    lastupdate created updated
  user: >-
    id org_id default_email_id status +name created updated
  user_email: >-
    id user_id flags +address
  sla: >-
    id schedule_id flags grace_period name notes created updated

German:
  # From github.com/OpenXE-org/OpenXE
  ansprechpartner: >-
    id typ sprache +name bereich abteilung unterabteilung land +strasse +ort +plz +telefon +telefax +email sonstiges
    +adresszusatz steuer adresse logdatei +mobil +titel +anschreiben ansprechpartner_land +vorname +geburtstag
    geburtstagkalender geburtstagskarte geloescht interne_bemerkung marketingsperre
  dta: >-
    id adresse datum +name +konto blz betrag vz1 vz2 vz3 lastschrift gutschrift kontointern datei status firma
    waehrung verbindlichkeit rechnung mandatsreferenzaenderung mandatsreferenzart mandatsreferenzwdhart
  kasse: >-
    id datum auswahl betrag adresse grund projekt bearbeiter steuergruppe exportiert exportiert_datum firma logdatei
    konto nummer wert steuersatz betrag_brutto_normal betrag_steuer_normal betrag_brutto_ermaessigt
    betrag_steuer_ermaessigt betrag_brutto_befreit betrag_steuer_befreit tagesabschluss storniert storniert_grund
    storniert_bearbeiter sachkonto bemerkung belegdatum
  kontoauszuege: >-
    id konto buchung originalbuchung vorgang originalvorgang soll originalsoll haben originalhaben gebuehr
    originalgebuehr waehrung originalwaehrung fertig datev_abgeschlossen buchungstext gegenkonto belegfeld1 bearbeiter
    mailbenachrichtigung pruefsumme kostenstelle importgroup diff diffangelegt internebemerkung importfehler parent
    sort doctype doctypeid vorauswahltyp vorauswahlparameter klaerfall klaergrund bezugtyp bezugparameter
    vorauswahlvorschlag importdatum
  lager_platz: >-
    id lager kurzbezeichnung bemerkung projekt firma geloescht logdatei autolagersperre verbrauchslager sperrlager
    laenge breite hoehe poslager adresse abckategorie regalart rownumber allowproduction
  ticket: >-
    id schluessel zeit projekt bearbeiter quelle status adresse +kunde warteschlange +mailadresse prio betreff
    zugewiesen inbearbeitung inbearbeitung_user firma notiz bitteantworten service kommentar privat dsgvo tags
    nachrichten_anz
  zeiterfassung: >-
    id art adresse von bis aufgabe beschreibung arbeitspaket buchungsart kostenstelle projekt abgerechnet logdatei
    status gps arbeitsnachweispositionid adresse_abrechnung abrechnen ist_abgerechnet gebucht_von_user ort
    abrechnung_dokument dokumentid verrechnungsart arbeitsnachweis internerkommentar aufgabe_id auftrag
    auftragpositionid produktion stundensatz arbeitsanweisung serviceauftrag anz_mitarbeiter
  # From github.com/SVWS-NRW/SVWS-DB-Scripte
  K_Lehrer: >-
    ID GU_ID Kuerzel LIDKrz +Nachname +Vorname PersonTyp SchulnrEigner Sortierung Sichtbar Aenderbar FuerExport
    Statistik +Strasse +Strassenname +HausNr +HausNrZusatz Ort_ID +PLZ Ortsteil_ID +Tel +Handy +Email +EmailDienstlich
    +StaatKrz +Geburtsdatum +Geschlecht +Anrede Amtsbezeichnung +Titel Faecher +IdentNr1 SerNr PANr LBVNr VSchluessel
    DatumZugang GrundZugang DatumAbgang GrundAbgang +KennwortTools KennwortToolsAktuell +LPassword PWAktuell
    PflichtstdSoll Rechtsverhaeltnis Beschaeftigungsart Einsatzstatus StammschulNr UnterrichtsStd MehrleistungStd
    EntlastungStd AnrechnungStd RestStd SchILDweb_FL SchILDweb_KL SchILDweb_Config Antwort1 Antwort2 +XNMPassword
    +XNMPassword2 CredentialID
  SchuelerErzAdr: >-
    ID Schueler_ID ErzieherArt_ID +Anrede1 +Titel1 +Name1 +Vorname1 +Anrede2 +Titel2 +Name2 +Vorname2 +ErzStrasse
    ErzOrt_ID +ErzStrassenname +ErzPLZ +ErzHausNr ErzOrtsteil_ID +ErzHausNrZusatz ErzAnschreiben Sortierung +ErzEmail
    +ErzAdrZusatz SchulnrEigner +Erz1StaatKrz +Erz2StaatKrz +ErzEmail2 +Erz1ZusatzNachname +Erz2ZusatzNachname
    Bemerkungen CredentialID
  SchuelerTelefone: >-
    ID Schueler_ID TelefonArt_ID +Telefonnummer Bemerkung Sortierung SchulnrEigner Gesperrt
  Kurse: >-
    ID Schuljahresabschnitts_ID KurzBez Jahrgang_ID ASDJahrgang Fach_ID KursartAllg WochenStd Lehrer_ID LehrerKrz
    Sortierung Sichtbar Schienen Fortschreibungsart WochenstdKL SchulNr EpochU SchulnrEigner ZeugnisBez Jahrgaenge
    Jahr Abschnitt
  # From github.com/benaja/rapportsystem
  kunde: >-
    id +vorname +nachname +zusatz +strasse +ort +mobile +festnetz verpflegung kuechen_ausstattung max_verpflegung
    fahrer_info bemerkung maps
  mitarbeiter: >-
    id +rufname +vorname +nachname +nationalität isIntern isFahrer deutschkenntnisse englischkenntnisse +geschlecht
    bemerkung erfahrung isAktiv +profilbild +allergie
