# The words that names and addresses are written with. They are compared in lower case, without accents or dots.

legal_forms: >-
  gmbh, mbh, ggmbh, gesmbh, ges mbh, ges m b h, gesellschaft mit beschrankter haftung, ag, aktiengesellschaft, kg, kgaa, kommanditgesellschaft,
  ohg, gbr, ug, haftungsbeschrankt, ek, ev, eg, se, co, cie, compagnie, company, corp, corporation, inc, incorporated, llc, llp, lp,
  ltd, limited, plc, pty, p l, pvt, pte, bv, nv, vof, besloten vennootschap, naamloze vennootschap, bvba, vzw, sa, sas, sarl,
  eurl, societe anonyme, spa, srl, snc, sl, slu, ltda, lda, ab, aktiebolag, as, asa, aps, oy, oyj, sp z oo, sro, kft, zrt,
  sp j, sp k, spolka z ograniczona odpowiedzialnoscia, spolka akcyjna, spolka jawna, sociedad anonima, sociedad limitada,
  societa per azioni, societe a responsabilite limitee, societe par actions simplifiee, doo, ooo, kk, kabushiki kaisha, sdn bhd, bhd
fillers: the, and, und, et, en, of, firma, fa, ets, etablissements, ste, societe, fratelli, f lli, flli, pphu, phu, fhu
# What people add to the name of a record that they have retired.
remarks: >-
  do not use, dont use, dup, dupe, duplicate, obsolete, blocked, inactive, deleted, nicht verwenden, nicht benutzen, dublette, gesperrt,
  geloscht, ne pas utiliser, doublon, no usar, duplicado, non usare, niet gebruiken
# A word with one of these in it makes another company of the same group.
group_words: >-
  holding, verwaltung, beteiligung, besitz, immobil, inmobil, imobil, leasing, properties, invest, inversion, participa, partecipa, beheer,
  vastgoed, fastighet, nieruchomo
# So does one of these, but only between registered names, since a short name often leaves it out.
sister_words: vertrieb, finance, mgmt, service, intl
titles: mr, mrs, ms, miss, dr, prof, herr, frau, mme, mlle, sra, srta, dra, dott, dhr, mevr, dipl, ing, med, phd, sir

# These say what kind of street it is, and are often shortened or left out.
street_kinds: >-
  street, st, str, strasse, road, rd, avenue, ave, av, boulevard, blvd, bd, drive, dr, lane, ln, place, pl, court, ct,
  crescent, cres, circuit, close, terrace, parkway, pkwy, highway, hwy, square, sq, way, rue, r, via, v, calle, c, straat, ul, no, nr
# What follows one of these is a place within the building, or a description of the way.
street_ends: suite, ste, floor, fl, apt, apartment, unit, room, building, bldg, lok, og, etage, between, near, at
# One of these may come before the house number.
units: unit, flat, apt, apartment, suite, ste, shop, level
short_forms:
  {north: n, south: s, east: e, west: w, saint: st, sankt: st, mount: mt, first: "1", second: "2", third: "3", fourth: "4",
   fifth: "5", sixth: "6", seventh: "7", eighth: "8", ninth: "9", tenth: "10", international: intl, brothers: bros,
   gebruder: gebr, manufacturing: mfg, services: service, svcs: service, centre: center, ctr: center, management: mgmt, national: natl,
   servizi: service, servicios: service, servicos: service, hldg: holding, hldgs: holding}
placeholders: na, n a, none, null, nil, unknown, unbekannt, tbd, test, dummy, xxx, k a, not available, no name

# Each entry has first names that one person may go by. One that only shortens another, as Alex does, need not be listed.
first_names: >-
  robert bob bobby rob robbie bert, william bill billy will willy liam, richard dick rick ricky richie, james jim jimmy jamie,
  john jack johnny jon, joseph josef joe joey sepp, thomas tom tommy, michael mike mick mikey michi, charles charlie chuck,
  edward ted ed eddie ned, theodore theo ted teddy, henry harry hank, anthony tony, anton toni, andrew andy drew,
  andreas andi andy, daniel dan danny, david dave, stephen steven steve, stefan stephan, matthew matt, matthias mathias,
  nicholas nick nicky, nikolaus klaus claus niko, christopher chris kit, benjamin ben benny, samuel sam sammy, jacob jake,
  frederick fred freddie, friedrich fritz, alfred alfie fred, albert bertie, archibald archie, oliver ollie, lawrence larry,
  gerald jerry, kenneth ken kenny, timothy tim timmy, francis frank frankie, johannes johann hans hannes, heinrich heinz,
  wilhelm willi, joachim achim jochen, ulrich uli, karl carl, philip phillip philipp phil, peter pete, alexander alex sascha,
  elizabeth elisabeth liz lizzie beth betty eliza lisa, margaret maggie meg peggy, katherine catherine kathryn kate katie kathy cathy,
  jennifer jenny jen, susan sue susie, susanne susi, patricia pat patty trish, deborah debbie deb, rebecca becky,
  victoria vicky tori, jessica jess jessie, barbara barb, sarah sara sally, abigail abby, eleanor ellie, isabella bella izzy,
  charlotte lottie, amanda mandy, dorothy dot, christine christina tina, gabriele gabi, ursula uschi, katharina kathi,
  anna, anne, maria, mary, marie, laura, julia, emma, emily, olivia, sophie, sophia, linda, karen, nancy, sandra, sabine, petra,
  monika, claudia, andrea, nicole, lena, lea, mia, hannah, eva, paul, mark, george, brian, kevin, jason, eric, martin, markus,
  jan, lukas, max, felix, jonas, tobias, christian, wolfgang, jurgen, uwe, bernd, jean, pierre, jose, juan, carlos, luis,
  marco, giuseppe, mohammed muhammad mohamed, ali, ahmed, ana, joao, pedro, paulo, antonio, francisco, manuel, miguel, gabriel, rafael,
  lucas, fernando, javier, jorge, diego, carmen, isabel, lucia, marta, elena, beatriz, juliana, fernanda, camila, luiz, giovanni,
  francesco, luca, alessandro, paolo, roberto, giulia, francesca, chiara, michel, philippe, alain, nicolas, jacques, nathalie,
  isabelle, sylvie, piotr, krzysztof, andrzej, tomasz, marek, katarzyna, agnieszka, ewa, lars, anders, erik, johan, karin, ingrid,
  pieter, willem, hendrik, johanna, mehmet, mustafa, ayse, fatma, ivan, olga, sergey, rahul, amit, priya
