"""What people know about the names of countries and the standards leave out. Model-labelled."""

EVERYDAY_NAMES = {
    "AE": ["UAE", "U.A.E."],
    "BA": ["Bosnia"],
    "BY": ["Weißrussland"],
    "CD": ["DRC", "DR Congo", "RD Congo", "Zaire"],
    "CI": ["Ivory Coast", "Elfenbeinküste"],
    "CN": ["PRC", "PR China", "Mainland China"],
    "CV": ["Cape Verde"],
    "FK": ["Falklands"],
    "FO": ["Faeroe Islands", "Faroes"],
    "GB": ["UK", "U.K.", "Great Britain", "Britain", "Großbritannien", "Grande-Bretagne", "Gran Bretaña"],
    "IE": ["Éire", "Republic of Ireland"],
    "KG": ["Кыргызстан"],
    "KP": ["DPRK", "DPR Korea"],
    "LA": ["Lao PDR"],
    "MD": ["Moldawien"],
    "MK": ["Macedonia"],
    "MM": ["Burma"],
    "MO": ["Macau"],
    "NL": ["Holland"],
    "PS": ["West Bank and Gaza", "Occupied Palestinian Territory"],
    "SZ": ["Swaziland"],
    "TL": ["East Timor"],
    "TR": ["Turkey"],
    "US": ["US", "USA", "U.S.", "U.S.A.", "EE. UU."],
    "VA": ["Vatican", "Святой Престол"],
    "WS": ["Western Samoa"],
}

# Two countries that one short name can mean, the likelier first.
NAMESAKES = [("CG", "CD"), ("KR", "KP"), ("VI", "VG")]

# Taiwan's name for itself, which is too easily written for China.
REPUBLIC_OF_CHINA = ["Republic of China", "République de Chine", "Республика Китай"]

# The territories that are often written with their state, as in `Greenland, Denmark`.
TERRITORIES = {
    "AU": "CC CX HM NF",
    "CN": "HK MO TW",
    "DK": "FO GL",
    "FI": "AX",
    "FR": "BL GF GP MF MQ NC PF PM RE TF WF YT",
    "GB": "AI BM FK GG GI GS IM IO JE KY MS PN SH TC VG",
    "NL": "AW BQ CW SX",
    "NO": "BV SJ",
    "NZ": "CK NU TK",
    "US": "AS GU MP PR UM VI",
}

# Codes that count only in capitals.
_CODE_WORDS = """
    and are arm ben bra can cod col com cub dom fin gab gin gum guy jam ken lie mac mar no nor pan per pry
    ton vat
"""
WORDS_THAT_ARE_CODES = frozenset(_CODE_WORDS.split())

# Common words, people and places that are one edit from a country's name.
_LOOK_ALIKES = """
    begin benign bonfire child chill cocoa fares fiance grenades hungry islands jerseys macro mail malaria
    moan nicer pain sedan slain span spawn spin stain surname tiger trance while
    Angela Belinda Cameron Cyrus Dominic Frances Francis Franco George Greene Lenin Marta Neal Nigel Olivia
    Roland Susan Tonya Wanda
    Antarctic Cologne Columbia Dominican Erie Iberia Manama Prussia Siberia
"""
LOOK_ALIKES = _LOOK_ALIKES.split()
