"""Qlik Cloud's reloads."""

from dq_monitor.common.errors import RunError
from dq_monitor.integrations.qlik.site import Busy, Site, as_code
from dq_monitor.project.settings.services import Qlik

_RELOADS = "/api/v1/reloads"
_FAILURES = ("FAILED", "CANCELED", "EXCEEDED_LIMIT")


def reload(site: Site, qlik: Qlik) -> None:
    # A reload that is already pending may read the old DM, so it is waited out and never taken for ours.
    reload_id = site.until_done(lambda: site.send("POST", _RELOADS, json={"appId": str(qlik.app_id)})["id"])

    def look() -> None:
        found = site.send("GET", f"{_RELOADS}/{reload_id}")
        if (status := found["status"]) in _FAILURES:
            code = as_code(found.get("errorCode"))
            raise RunError(
                f"Reload {reload_id} ended as {status}{f' ({code})' if code else ''}. "
                "Its log is in the app's reload history."
            )
        if status != "SUCCEEDED":
            raise Busy(f"reload {reload_id} is still {status}")

    site.until_done(look)


def check(site: Site, qlik: Qlik) -> str:
    def look() -> str:
        app = site.send("GET", f"/api/v1/apps/{qlik.app_id}")
        name = app["attributes"]["name"]
        if "reload" not in app["privileges"]:
            raise RunError(
                f"The token's user may not reload the app {name}. Give it Can edit in the app's space."
            )
        return f"The app {name} may be reloaded."

    return site.until_done(look)
