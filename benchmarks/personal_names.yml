# Column names of public schemas, for personal_names.py. None was read before dq_monitor/personal/names.yml was written.
# Do not add a name to that file because it is missed here: the figures would then mean nothing.
#
# The labels are model-labelled. A `+` marks a person's name or title, birth, death, traits, health, pay or home
# address, and any phone, email, bank account, card, password, tax or identity number. Keys, user names, free
# comments, dates of employment, and a company's name, address and VAT number are not marked.
# PA0008 repeats six fields 40 times, of which the first is kept.

# From github.com/fivetran/dbt_sap
SAP:
  pa0001: >-
    begda endda mandt objps pernr seqnr sprps subty aedtm uname histo itxex refex ordex itbld preas flag1 flag2 flag3
    flag4 rese1 rese2 grpvl bukrs werks persg persk vdsk1 gsber btrtl juper abkrs ansvh kostl orgeh plans stell mstbr
    sacha sachp sachz +sname +ename otype sbmod kokrs fistl geber fkber grant_nbr sgmnt budget_pd
  pa0008: >-
    begda endda mandt objps pernr seqnr sprps subty aedtm uname histo itxex refex ordex itbld preas flag1 flag2 flag3
    flag4 rese1 rese2 grpvl trfar trfgb +trfgr +trfst stvor orzst partn waers vglta vglgb +vglgr +vglst vglsv bsgrd
    divgv +ansal falgk falgr lga01 +bet01 anz01 ein01 opk01 ind01 ancur cpind flaga
  lfa1: >-
    lifnr mandt land1 name1 name2 name3 name4 ort01 ort02 pfach pstl2 pstlz regio sortl stras adrnr mcod1 mcod2 mcod3
    anred bahns bbbnr bbsnr begru brsch bubkz datlt dtams dtaws erdat ernam esrnr konzs ktokk kunnr lnrza loevm sperr
    sperm spras +stcd1 +stcd2 stkza stkzu +telbx +telf1 +telf2 +telfx +teltx +telx1 xcpdk xzemp vbund fiskn stceg
    stkzn sperq +gbort +gbdat +sexkz kraus revdb qssys ktock pfort werks ltsna werkr plkal duefl txjcd sperz scacd
    sfrgr lzone xlfza dlgrp fityp stcdt regss actss +stcd3 +stcd4 +stcd5 ipisp taxbs profs stgdl emnfr lfurl
    +j_1kfrepre j_1kftbus j_1kftind confs updat uptim nodel qssysdat podkzb fisku +stenr carrier_conf min_comp term_li
    crc_num cvp_xblck +rg exp uf rgdate ric +rne rnedate cnae legalnat crtn icmstaxpay indtyp tdt comsize decregpc
    j_sc_capital j_sc_currency alc pmt_office ppa_relevant psofg psois +pson1 +pson2 +pson3 +psovn psotl psohs psost
    transport_chain staging_time scheduling_type submi_relevant
  kna1: >-
    kunnr mandt land1 name1 name2 ort01 pstlz regio sortl stras +telf1 +telfx xcpdk adrnr mcod1 mcod2 mcod3 anred
    aufsd bahne bahns bbbnr bbsnr begru brsch bubkz datlt erdat ernam exabl faksd fiskn knazk knrza konzs ktokd kukla
    lifnr lifsd locco loevm name3 name4 niels ort02 pfach pstl2 counc cityc rpmkr sperr spras +stcd1 +stcd2 stkza
    stkzu +telbx +telf2 +teltx +telx1 lzone xzemp vbund stceg dear1 dear2 dear3 dear4 dear5 gform bran1 bran2 bran3
    bran4 bran5 ekont umsat umjah uwaer jmzah jmjah katr1 katr2 katr3 katr4 katr5 katr6 katr7 katr8 katr9 katr10 stkzn
    umsa1 txjcd periv abrvw inspbydebi inspatdebi ktocd pfort werks dtams dtaws duefl hzuor sperz etikg civve milve
    kdkg1 kdkg2 kdkg3 kdkg4 kdkg5 xknza fityp stcdt +stcd3 +stcd4 +stcd5 xicms xxipi xsubt cfopc txlw1 txlw2 ccc01
    ccc02 ccc03 ccc04 cassd knurl +j_1kfrepre j_1kftbus j_1kftind confs updat uptim nodel dear6 cvp_xblck suframa +rg
    exp uf rgdate ric +rne rnedate cnae legalnat crtn icmstaxpay indtyp tdt comsize decregpc /vso/r_palhgt
    /vso/r_pal_ul /vso/r_pk_mat /vso/r_matpal /vso/r_i_no_lyr /vso/r_one_mat /vso/r_one_sort /vso/r_uld_side
    /vso/r_load_pref /vso/r_dpoint /xlso/customer /xlso/sysid /xlso/client /xlso/partner /xlso/pref_pay alc pmt_office
    fee_schedule duns duns4 psofg psois +pson1 +pson2 +pson3 +psovn psotl psohs psost psoo1 psoo2 psoo3 psoo4 psoo5
    oidrc oid_poreqd oipbl
  t001w: >-
    achvm adrnr awsls bapovar bedpl betol bukrs bukrs_glob butxt buvar bwkey bzirk bzqhl chazv chazv_old cityc counc
    dep_store dkweg dtamtc dtaxr dtprov dttaxc dttdsp dvsart ebukr ekorg fabkl fdbuk fikrs fm_derive_acc fmhrdate
    fprfw fsh_bom_maintenance fsh_mg_arun_req fsh_seaim fstva fstvare impda infmt iwerk j_1bbranch kkber kkowk kokfi
    kopim kordb ktop2 ktopl kunnr land1 let01 let02 let03 lifnr mandt mgvlareval mgvlaupd mgvupd misch mregl mwska
    mwskv name1 name2 nodetype nschema offsacct oihcredipi oihvtype oilival opvar ort01 periv pfach pkosa pp_pdate
    pst_per_var pstlz rcomp regio sourcing spart spras stceg storetype stras surccm taxiw txjcd txkrs txnam_ma1
    txnam_ma2 txnam_ma3 umkrs vkorg vlfkz vstel vtbfi vtweg waabw waers werks wfvar wksop wt_newwt xbbba xbbbe xbbbf
    xbbko xbbsc xcession xcos xcovr xeink xextb xfdis xfdmm xfdsd xfmca xfmcb xfmco xgjrv xgsbe xjvaa xkdft xkkbi
    xmwsn xnegp xprod xskfn xslta xsplt xstdt xvalv xvatdate xvvwa zone1
  t024: >-
    ekgrp +eknam +ektel ldest mandt +smtp_addr +tel_extens +tel_number +telfx
  makt: >-
    maktx mandt matnr spras

# From github.com/fivetran/dbt_workday
Workday:
  person_name: >-
    index personal_info_system_id type +academic_suffix additional_name_type country +first_name
    +full_name_singapore_malaysia +hereditary_suffix +honorary_suffix +last_name +local_first_name +local_first_name_2
    +local_last_name +local_last_name_2 +local_middle_name +local_middle_name_2 +local_secondary_last_name
    +local_secondary_last_name_2 +middle_name +prefix_salutation +prefix_title +prefix_title_code +professional_suffix
    +religious_suffix +royal_suffix +secondary_last_name +social_suffix social_suffix_id +tertiary_last_name
  personal_information_history: >-
    id type +additional_nationality +blood_type +citizenship_status +city_of_birth +city_of_birth_code
    +country_of_birth +date_of_birth +date_of_death +gender +hispanic_or_latino +hukou_locality +hukou_postal_code
    +hukou_region +hukou_subregion +hukou_type +last_medical_exam_date +last_medical_exam_valid_to +local_hukou
    +marital_status +marital_status_date +medical_exam_notes +native_region +native_region_code personnel_file_agency
    +political_affiliation +primary_nationality +region_of_birth +region_of_birth_code +religion +social_benefit
    +tobacco_use
  person_contact_email_address: >-
    id personal_info_system_id +email_address email_code email_comment
  worker_history: >-
    id academic_tenure_date active active_status_date annual_currency_summary_currency
    annual_currency_summary_frequency +annual_currency_summary_primary_compensation_basis
    +annual_currency_summary_total_base_pay +annual_currency_summary_total_salary_and_allowances
    annual_summary_currency annual_summary_frequency +annual_summary_primary_compensation_basis
    +annual_summary_total_base_pay +annual_summary_total_salary_and_allowances benefits_service_date
    company_service_date compensation_effective_date +compensation_grade_id compensation_grade_profile_id
    continuous_service_date contract_assignment_details contract_currency_code contract_end_date
    contract_frequency_name +contract_pay_rate contract_vendor_name date_entered_workforce days_unemployed
    eligible_for_hire eligible_for_rehire_on_latest_termination employee_compensation_currency
    employee_compensation_frequency +employee_compensation_primary_compensation_basis
    +employee_compensation_total_base_pay +employee_compensation_total_salary_and_allowances end_employment_date
    expected_date_of_return expected_retirement_date first_day_of_work has_international_assignment hire_date
    hire_reason hire_rescinded home_country hourly_frequency_currency hourly_frequency_frequency
    +hourly_frequency_primary_compensation_basis +hourly_frequency_total_base_pay
    +hourly_frequency_total_salary_and_allowances last_datefor_which_paid local_termination_reason
    months_continuous_prior_employment not_returning original_hire_date pay_group_frequency_currency
    pay_group_frequency_frequency +pay_group_frequency_primary_compensation_basis +pay_group_frequency_total_base_pay
    +pay_group_frequency_total_salary_and_allowances pay_through_date primary_termination_category
    primary_termination_reason probation_end_date probation_start_date reason_reference_id regrettable_termination
    rehire resignation_date retired retirement_date retirement_eligibility_date return_unknown seniority_date
    severance_date terminated termination_date termination_involuntary termination_last_day_of_work
    time_off_service_date universal_id user_id vesting_date worker_code
  organization: >-
    id availability_date available_for_hire code description external_url hiring_freeze inactive inactive_date
    include_manager_in_name include_organization_code_in_name last_updated_date_time location manager_id name
    organization_code organization_owner_id staffing_model sub_type superior_organization_id
    supervisory_position_availability_date supervisory_position_earliest_hire_date supervisory_position_time_type
    supervisory_position_worker_type top_level_organization_id type visibility

# From github.com/lorint/AdventureWorks-for-Postgres, after Microsoft's sample
AdventureWorks:
  Person: >-
    BusinessEntityID PersonType NameStyle +Title +FirstName +MiddleName +LastName +Suffix EmailPromotion
    +AdditionalContactInfo +Demographics rowguid ModifiedDate
  Address: >-
    AddressID +AddressLine1 +AddressLine2 +City StateProvinceID +PostalCode +SpatialLocation rowguid ModifiedDate
  EmailAddress: >-
    BusinessEntityID EmailAddressID +EmailAddress rowguid ModifiedDate
  Password: >-
    BusinessEntityID +PasswordHash +PasswordSalt rowguid ModifiedDate
  PersonPhone: >-
    BusinessEntityID +PhoneNumber PhoneNumberTypeID ModifiedDate
  Department: >-
    DepartmentID Name GroupName ModifiedDate
  Employee: >-
    BusinessEntityID +NationalIDNumber LoginID Org OrganizationLevel JobTitle +BirthDate +MaritalStatus +Gender
    HireDate SalariedFlag VacationHours +SickLeaveHours CurrentFlag rowguid ModifiedDate
  EmployeePayHistory: >-
    BusinessEntityID RateChangeDate +Rate PayFrequency ModifiedDate
  JobCandidate: >-
    JobCandidateID BusinessEntityID +Resume ModifiedDate
  Product: >-
    ProductID Name ProductNumber MakeFlag FinishedGoodsFlag Color SafetyStockLevel ReorderPoint StandardCost ListPrice
    Size SizeUnitMeasureCode WeightUnitMeasureCode Weight DaysToManufacture ProductLine Class Style
    ProductSubcategoryID ProductModelID SellStartDate SellEndDate DiscontinuedDate rowguid ModifiedDate
  ProductReview: >-
    ProductReviewID ProductID +ReviewerName ReviewDate +EmailAddress Rating Comments ModifiedDate
  Vendor: >-
    BusinessEntityID AccountNumber Name CreditRating PreferredVendorStatus ActiveFlag PurchasingWebServiceURL
    ModifiedDate
  CreditCard: >-
    CreditCardID CardType +CardNumber +ExpMonth +ExpYear ModifiedDate
  SalesOrderHeader: >-
    SalesOrderID RevisionNumber OrderDate DueDate ShipDate Status OnlineOrderFlag SalesOrderNumber PurchaseOrderNumber
    AccountNumber CustomerID SalesPersonID TerritoryID BillToAddressID ShipToAddressID ShipMethodID CreditCardID
    CreditCardApprovalCode CurrencyRateID SubTotal TaxAmt Freight TotalDue Comment rowguid ModifiedDate
  SalesPerson: >-
    BusinessEntityID TerritoryID SalesQuota +Bonus +CommissionPct SalesYTD SalesLastYear rowguid ModifiedDate
  Store: >-
    BusinessEntityID Name SalesPersonID Demographics rowguid ModifiedDate

# From github.com/jverein/jverein
JVerein (German):
  Mitglied: >-
    adresstyp externemitgliedsnummer personenart +anrede +titel +name +vorname +adressierungszusatz +strasse +plz +ort
    staat zahlungsweg zahlungsrhytmus zahlungstermin mandatdatum mandatversion mandatsequence bic +iban
    ktoipersonenart +ktoianrede +ktoititel +ktoiname +ktoivorname +ktoistrasse +ktoiadressierungszusatz +ktoiplz
    +ktoiort ktoistaat +ktoiemail +ktoigeschlecht +geburtsdatum +geschlecht +telefonprivat +telefondienstlich +handy
    +email eintritt beitragsgruppe individuellerbeitrag +foto zahlerid austritt kuendigung +sterbetag vermerk1
    vermerk2 eingabedatum letzteaenderung
  Kursteilnehmer: >-
    personenart +anrede +titel +name +vorname +strasse +adressierungszusatz +plz +ort staat +email mandatdatum bic
    +iban +geburtsdatum +geschlecht vzweck1 eingabedatum abbudatum betrag
  Buchung: >-
    umsatzid konto auszugsnummer blattnummer +name betrag zweck datum art kommentar buchungsart abrechnungslauf
    mitgliedskonto projekt spendenbescheinigung splitid splittyp verzicht
  Konto: >-
    nummer bezeichnung eroeffnung aufloesung hibiscusid
  Beitragsgruppe: >-
    bezeichnung sekundaer betrag betragmonatlich betragvierteljaehrlich betraghalbjaehrlich betragjaehrlich
    beitragsart arbeitseinsatzstunden buchungsart arbeitseinsatzbetrag notiz
  Lastschrift: >-
    abrechnungslauf mitglied kursteilnehmer personenart +anrede +titel +name +vorname +strasse +adressierungszusatz
    +plz +ort staat +email mandatdatum mandatid mandatsequence verwendungszweck bic +iban betrag +geschlecht
