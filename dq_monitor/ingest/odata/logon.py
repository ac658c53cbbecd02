"""The Authorization header, made from secrets in the environment."""

import json
import os
import re
from base64 import b64encode
from contextlib import closing
from urllib.parse import urljoin

from dq_monitor.common.errors import RunError
from dq_monitor.common.retrying import Setback
from dq_monitor.ingest.odata.transport import Transport, is_same_origin, status_of
from dq_monitor.project.feeds import Auth, Feed


def authorization(feed: Feed, auth: Auth) -> str:
    """With OAuth, each call fetches a token."""
    if auth.method == "basic":
        return _basic(auth.user_env, auth.password_env)
    url = auth.token_url or urljoin(feed.url, "/oauth/token")
    is_gateway = feed.sap_client and is_same_origin(url, feed.url)
    options = {"sap-client": str(feed.sap_client)} if is_gateway else {}
    with closing(Transport(url, feed.timeout_seconds, options)) as transport:
        return "Bearer " + transport.retrying(lambda: _fetch_token(transport, url, auth))


def _fetch_token(transport: Transport, url: str, auth: Auth) -> str:
    headers = {"Accept": "application/json"}
    if auth.method == "saml_bearer":
        form = _saml_form(auth, url)
    else:
        headers["Authorization"] = _basic(auth.client_id_env, auth.client_secret_env)
        form = {"grant_type": "client_credentials"} | ({"scope": auth.scope} if auth.scope else {})
    response = transport.send(url, headers, form)
    try:
        token = json.loads(response.content)["access_token"] if response.status_code == 200 else None
    except (ValueError, LookupError, TypeError) as error:
        if isinstance(error, ValueError) and response.content[:1] in (b"", b"{"):
            raise Setback("sent an answer that was cut off") from None
        token = None
    if not isinstance(token, str) or not re.fullmatch(r"[!-~]+", token):
        raise RunError(
            f"{transport.name} answered {status_of(response)} and gave no token. "
            "Check `token_url`, and the other keys and variables under `auth`."
        )
    return token


def _saml_form(auth: Auth, token_url: str) -> dict[str, str]:
    try:
        from dq_monitor.ingest.odata.saml import signed_assertion
    except ImportError:
        raise RunError(
            "saml_bearer needs the extra `successfactors`. Run: pip install 'dq-monitor[successfactors]'"
        ) from None
    assert auth.company_id
    client_id, user = _secret(auth.client_id_env).strip(), _secret(auth.user_env).strip()
    assertion = signed_assertion(user, client_id, token_url, _secret(auth.private_key_env))
    if assertion is None:
        raise RunError(
            f"{auth.private_key_env} holds no usable key. "
            "Set it to the text of an RSA private key in PEM format, without a passphrase."
        )
    return {
        "grant_type": "urn:ietf:params:oauth:grant-type:saml2-bearer",
        "company_id": auth.company_id,
        "client_id": client_id,
        "assertion": assertion,
    }


def _basic(name_variable: str | None, secret_variable: str | None) -> str:
    pair = f"{_secret(name_variable)}:{_secret(secret_variable)}"
    return "Basic " + b64encode(pair.encode(errors="surrogateescape")).decode()


def _secret(variable: str | None) -> str:
    assert variable
    # A secret that is mounted from a file often ends in a line break.
    if value := os.environ.get(variable, "").rstrip("\r\n"):
        return value
    raise RunError(f"The environment variable {variable}, named under `auth`, is empty or not set. Set it.")
