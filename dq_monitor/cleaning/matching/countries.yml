# What the country matcher knows that the standards leave out. It is model-labelled.

# The languages whose names are matched: CLDR's code for each, and that of iso-codes.
languages:
  {ar: ar, de: de, es: es, fr: fr, hi: hi, id: id, it: it, ja: ja, ko: ko, nl: nl, pl: pl, ru: ru, tr: tr,
   pt: pt_BR, pt_PT: pt, zh: zh_CN, zh_Hant: zh_TW}

everyday_names:
  AE: [UAE, U.A.E.]
  BA: [Bosnia]
  BY: [Weißrussland]
  CD: [DRC, DR Congo, RD Congo, Zaire]
  CI: [Ivory Coast, Elfenbeinküste]
  # Taiwan's name for itself is too easily written for China. Both have it, so it is left for review.
  CN: [PRC, PR China, Mainland China, Republic of China, République de Chine, Республика Китай]
  CV: [Cape Verde]
  FK: [Falklands]
  FO: [Faeroe Islands, Faroes]
  GB: [UK, U.K., Great Britain, Britain, Großbritannien, Grande-Bretagne, Gran Bretaña]
  IE: [Éire, Republic of Ireland]
  KG: [Кыргызстан]
  KP: [DPRK, DPR Korea]
  LA: [Lao PDR]
  MD: [Moldawien]
  MK: [Macedonia]
  MM: [Burma]
  MO: [Macau]
  NL: [Holland]
  PS: [West Bank and Gaza, Occupied Palestinian Territory]
  SZ: [Swaziland]
  TL: [East Timor]
  TR: [Turkey]
  TW: [Republic of China, République de Chine, Республика Китай]
  US: [US, USA, U.S., U.S.A., EE. UU.]
  VA: [Vatican, Святой Престол]
  WS: [Western Samoa]

# Two countries that one short name can mean, the likelier first.
namesakes: [[CG, CD], [KR, KP], [VI, VG]]

# The territories that are often written with their state, as in `Greenland, Denmark`.
territories:
  AU: [CC, CX, HM, NF]
  CN: [HK, MO, TW]
  DK: [FO, GL]
  FI: [AX]
  FR: [BL, GF, GP, MF, MQ, NC, PF, PM, RE, TF, WF, YT]
  GB: [AI, BM, FK, GG, GI, GS, IM, IO, JE, KY, MS, PN, SH, TC, VG]
  NL: [AW, BQ, CW, SX]
  "NO": [BV, SJ]
  NZ: [CK, NU, TK]
  US: [AS, GU, MP, PR, UM, VI]

# These are ordinary words too, so they count as codes only in capitals.
words_that_are_codes:
  [and, are, arm, ben, bra, can, cod, col, com, cub, dom, fin, gab, gin, gum, guy, jam, ken, lie, mac, mar,
   "no", nor, pan, per, pry, ton, vat]

# Common words, people and places that are one edit from a country's name.
look_alikes:
  [begin, benign, bonfire, child, chill, cocoa, fares, fiance, grenades, hungry, islands, jerseys, macro, mail,
   malaria, moan, nicer, pain, sedan, slain, span, spawn, spin, stain, surname, tiger, trance, while,
   Angela, Belinda, Cameron, Cyrus, Dominic, Frances, Francis, Franco, George, Greene, Lenin, Marta, Neal,
   Nigel, Olivia, Roland, Susan, Tonya, Wanda,
   Antarctic, Cologne, Columbia, Dominican, Erie, Iberia, Manama, Prussia, Siberia]

# These are left out when the words of a name are compared in any order.
articles: [
  the, of,                    # English
  le, la, les, de, du, des,   # French
  el, los, las, del,          # Spanish
  der, die, das, von,         # German
  di, della,                  # Italian
  do, da, dos,                # Portuguese
  van, het,                   # Dutch
]

# Translations and abbreviations of a word, without case or accents.
synonyms:
  and: [et, "y", e, und, en, и, و]
  republic: [republique, republica, republik, repubblica, republiek, республика, جمهورية, 共和国]
  kingdom: [royaume, reino, konigreich, koenigreich, regno, королевство, مملكة, 王国]
  commonwealth: [mancomunidad, содружество, كومنولث]
  union: [союз, اتحاد]
  islands: [island, is, isl, ile, iles, isla, islas, insel, inseln, остров, острова, جزيرة, جزر]
  saint: [sainte, san, santa, santo, sankt, sao]
  federal: [fed, federated, federale, federative]
  federation: [联邦]
  states: [sts]
  special: [speciale, especial]
  administrative: [administrativa]
  equatorial: [eq]
  north: ["n"]
  south: [s]

# Any country's name may come with one of these.
forms_of_state: [republic, kingdom, commonwealth, union, federation]
