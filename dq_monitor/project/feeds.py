"""An OData entity set that feeds a source table, as declared under `config.meta.dq.ingest`."""

import re
from ipaddress import ip_address
from typing import Annotated, Any, Literal, Self
from urllib.parse import parse_qsl, urlsplit

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    StringConstraints,
    field_validator,
    model_validator,
)

from dq_monitor.common.validation import Declared, Variable

# BW queries and CDS views take their parameters in the path, as in Query(Year='2026')/Results.
ENTITY_SET_PATH = re.compile(r"(?P<root>.*?)/(?P<entity_set>\w+)(?:\([^/]*\)/(?P<navigation>\w+))?/?")

_OPTIONS_OF_THE_READER = {"sap-client", "paging", "custompagesize", "asofdate", "fromdate", "todate"}
_SUCCESSFACTORS_LARGEST_PAGE = 1000
_NEEDED_KEYS = {
    "basic": ("user_env", "password_env"),
    "client_credentials": ("token_url", "client_id_env", "client_secret_env"),
    "saml_bearer": ("company_id", "user_env", "client_id_env", "private_key_env"),
}
_OPTIONAL_KEYS = {"basic": (), "client_credentials": ("scope",), "saml_bearer": ("token_url",)}


def is_loopback(url: str) -> bool:
    host = urlsplit(url).hostname or ""
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def _is_private_in_transit(url: str) -> bool:
    return urlsplit(url).scheme == "https" or is_loopback(url)


def _checked_url(url: str) -> str:
    try:
        parts = urlsplit(url)
        is_whole = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        is_whole = False
    if "@" in url.partition("//")[2].partition("/")[0]:
        raise ValueError("remove the user and password from the address, and use `auth`.")
    if not is_whole or re.search(r"[\\#\s]", url):
        raise ValueError("write a whole address, as in https://host/path, with no space, \\ or #.")
    return url


Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
Texts = Annotated[
    tuple[Text, ...], BeforeValidator(lambda value: [value] if isinstance(value, str) else value)
]
Url = Annotated[Text, AfterValidator(_checked_url)]


class Auth(Declared):
    """How to log on. A key that ends in `_env` names an environment variable."""

    method: Literal["basic", "client_credentials", "saml_bearer"]
    user_env: Variable | None = None
    password_env: Variable | None = None
    client_id_env: Variable | None = None
    client_secret_env: Variable | None = None
    private_key_env: Variable | None = None
    company_id: Text | None = None
    token_url: Url | None = None
    scope: Text | None = None

    @model_validator(mode="after")
    def _fit_the_method(self) -> Self:
        needed = _NEEDED_KEYS[self.method]
        given = [key for key, value in self if value is not None and key != "method"]
        if missing := [key for key in needed if key not in given]:
            raise ValueError(f"method {self.method} needs more. Add {', '.join(missing)}.")
        if unused := [key for key in given if key not in (*needed, *_OPTIONAL_KEYS[self.method])]:
            raise ValueError(f"method {self.method} does not use every key. Remove {', '.join(unused)}.")
        if self.token_url and not _is_private_in_transit(self.token_url):
            raise ValueError("credentials would travel unencrypted. Start `token_url` with https://.")
        return self


class Feed(Declared):
    url: Url
    protocol: Literal["successfactors", "v2", "v4"]
    auth: Auth | None = None
    sap_client: str | None = None
    source_system: Text | None = None
    select: Texts = ()
    filter: Text | None = None
    changed_on: Text | None = None
    time_slices: Literal["current", "all"] = "current"
    paging: Literal["snapshot", "server", "offset"] | None = None
    # Pages by offset overlap by one row.
    page_size: Annotated[int, Field(ge=2, strict=True)] = 1000
    check_count: bool = True
    timeout_seconds: Annotated[float, Field(gt=0, le=3600, strict=True)] = 120

    @property
    def is_successfactors(self) -> bool:
        return self.protocol == "successfactors"

    @property
    def pages_by(self) -> str:
        return self.paging or ("snapshot" if self.is_successfactors else "offset")

    @field_validator("url")
    @classmethod
    def _name_an_entity_set(cls, url: str) -> str:
        parts = urlsplit(url)
        if not ENTITY_SET_PATH.fullmatch(parts.path):
            raise ValueError("end the address with an entity set, as in .../odata/v2/EmpJob.")
        for option, _ in parse_qsl(parts.query, keep_blank_values=True):
            if option.startswith("$") or option.lower() in _OPTIONS_OF_THE_READER:
                raise ValueError(
                    f"remove {option} from the address. "
                    "Use the keys `select`, `filter`, `sap_client`, `time_slices`, `paging` and `page_size`."
                )
            if option.lower() in ("sap-user", "sap-password", "access_token"):
                raise ValueError(f"remove {option} from the address, and use `auth`.")
        return url

    @field_validator("sap_client", mode="before")
    @classmethod
    def _have_three_digits(cls, client: Any) -> str | None:
        # Unquoted, YAML reads 010 as the number 8.
        if client is not None and not re.fullmatch(r"[0-9]{3}", str(client)):
            raise ValueError('write three digits in quotes, as in "010".')
        return None if client is None else str(client)

    @field_validator("filter")
    @classmethod
    def _stand_alone(cls, condition: str | None) -> str | None:
        """Otherwise it would change its meaning beside the condition of an incremental load."""
        rest, pairs = re.sub(r"'[^']*'", "", condition or ""), 1
        while pairs:
            rest, pairs = re.subn(r"\([^()]*\)", "", rest)
        if re.search(r"['()]", rest):
            raise ValueError("a quote or bracket has no partner. Close it; inside text, write ' as ''.")
        return condition

    @model_validator(mode="after")
    def _fit_together(self) -> Self:
        if self.auth and not _is_private_in_transit(self.url):
            raise ValueError("credentials would travel unencrypted. Start `url` with https://.")
        if self.is_successfactors:
            if self.sap_client:
                raise ValueError("SuccessFactors has no clients. Remove `sap_client`.")
            if self.page_size > _SUCCESSFACTORS_LARGEST_PAGE:
                raise ValueError(
                    f"SuccessFactors sends {_SUCCESSFACTORS_LARGEST_PAGE} rows at most. Lower `page_size`."
                )
        elif self.time_slices == "all":
            raise ValueError("only SuccessFactors has effective dating. Remove `time_slices`.")
        elif self.paging == "snapshot":
            raise ValueError("only SuccessFactors has snapshots. Set `paging` to server or offset.")
        elif self.auth and self.auth.method == "saml_bearer":
            raise ValueError("saml_bearer is for SuccessFactors. Use basic or client_credentials.")
        return self
