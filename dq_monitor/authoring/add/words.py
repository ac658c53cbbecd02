"""What a column's name says of it, in English, in German and as SAP's field names."""

import re
import unicodedata


def plain_name(text: str, otherwise: str) -> str:
    """Lower-case ASCII that starts with a letter."""
    unaccented = unicodedata.normalize("NFKD", text.casefold()).encode("ascii", "ignore").decode()
    name = re.sub(r"[^a-z0-9]+", "_", unaccented)[:90].strip("_")
    return f"n{name}" if name[:1].isdigit() else name or otherwise


class Words:
    """Patterns, any of which may match whole words of a name."""

    def __init__(self, patterns: str) -> None:
        self._pattern = re.compile(f"(^|_)({'|'.join(patterns.split())})(_|$)")

    def __contains__(self, name: str) -> bool:
        return bool(self._pattern.search(plain_name(re.sub("(?<=[a-z])(?=[A-Z])", "_", name), "")))


# Identifies a record, here or in another table.
KEY = Words(
    """id key no$ nr num$ number$ code$ sku [a-z]+nr [a-z]*nummer (user|person|emp|vendor|customer|order)id
    vbeln ebeln kostl prctr werks hkont partner$ vendor$ supplier$ customer$ material$ employee$ plant$
    account$ konto kostenstelle (cost|profit)_cent(re|er)$ artikel$ article$ wbs
    kreditor debitor lieferant kunde document$ invoice$ order$ beleg"""
)
# Tells records apart only together with other columns.
KEY_PART = Words(
    """mandt client bukrs company_code buchungskreis gjahr year jahr period monat buzei posnr ebelp item
    line pos position seq sequence vkorg vtweg spart ekorg werks plant lgort spras language system datbi begda
    valid_from start_date version"""
)
# Looks like a number or a key, and is neither.
CODE = Words(
    """zip post_?code postal(_code)? plz pstlz [a-z]*phone tel telefon telf[0-9x] fax mobile iban bic bankn
    bankl blz ean[0-9]* gtin vat_(id|no|number) tax_(id|no|number|code) stceg stcd[0-9] house ssn version ip
    (country|currency|region|status)_code"""
)
MONEY = Words(
    """amount amt [a-z]*betrag price [a-z]*preis cost$ costs kosten value [a-z]*wert total sum balance saldo
    revenue umsatz sales$ salary gehalt fee limit net$ gross$ netto brutto dmbtr wrbtr wmwst netwr netpr"""
)
QUANTITY = Words(
    """qty quantity [a-z]*menge [a-z]*count number_of num_ anzahl age alter weight [a-z]*gewicht brgew ntgew
    volume length width height size$ stock bestand units days hours minutes years duration score points
    rate percent pct share employees items"""
)
DATE = Words(
    """date [a-z]*datum [a-z]+dat[a-z]? dat[a-z]{1,2} day on$ at$ from to$ since until created changed born
    begda endda [a-z]*stamp von bis ab"""
)
START = Words("from start begin begda datab von ab")
END = Words("to until end endda datbi bis")
