"""Signs in to Google as the target does, so that a connection is declared only in profiles.yml."""

from typing import TYPE_CHECKING

from dq_monitor.common.errors import ConfigError
from dq_monitor.project import dbt_internals
from dq_monitor.warehouse import NO_GOOGLE_CLIENTS, Target

if TYPE_CHECKING:
    from google.auth.credentials import Credentials

_SCOPES = [f"https://www.googleapis.com/auth/{name}" for name in ("cloud-platform", "drive")]


def google_credentials(target: Target, endpoint: str | None = None) -> "Credentials":
    """Call it before importing a client. A target that is not on BigQuery has the machine's default login."""
    try:
        import google.auth
        from google.auth.credentials import AnonymousCredentials
    except ImportError:
        raise ConfigError(NO_GOOGLE_CLIENTS) from None
    # A token never travels in the clear.
    if endpoint and not endpoint.startswith("https://"):
        return AnonymousCredentials()  # type: ignore[no-untyped-call]
    try:
        if target.engine != "bigquery":
            return google.auth.default(_SCOPES)[0]
        credentials: Credentials = dbt_internals.google_credentials(target.connection)
    except Exception as error:  # Each method of login has errors of its own, which may quote a key.
        raise ConfigError(
            f"Cannot sign in to Google for target '{target.name}' ({type(error).__name__}). Run "
            "`gcloud auth application-default login`, or correct the target's method in profiles.yml."
        ) from None
    return credentials
