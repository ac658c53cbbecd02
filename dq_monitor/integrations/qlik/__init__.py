"""Reloads the Qlik Sense app that reads DM."""

from contextlib import closing

from dq_monitor.integrations.qlik import cloud, managed
from dq_monitor.integrations.qlik.site import Site
from dq_monitor.project.settings.services import Qlik


def reload_app(qlik: Qlik) -> None:
    """Returns once a reload that began after this call has succeeded. Otherwise it raises a RunError."""
    with closing(Site(qlik)) as site:
        (cloud.reload if qlik.app_id else managed.reload)(site, qlik)


def check_app(qlik: Qlik) -> str:
    """Starts nothing, and says what it found."""
    with closing(Site(qlik)) as site:
        return (cloud.check if qlik.app_id else managed.check)(site, qlik)
