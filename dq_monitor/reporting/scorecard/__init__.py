"""The HTML scorecards: one for everything, and one for each domain."""

from pathlib import Path

from dq_monitor.common.errors import RunError
from dq_monitor.common.files import drafts_below, remove, replacing
from dq_monitor.history import DataModel
from dq_monitor.reporting.scorecard.content import read_content
from dq_monitor.reporting.scorecard.context import PageContext
from dq_monitor.reporting.scorecard.health import Health, read_failing_checks, read_health
from dq_monitor.reporting.scorecard.isolation import domain_content
from dq_monitor.reporting.scorecard.links import DOMAINS_FOLDER, page_names
from dq_monitor.reporting.scorecard.rendering import render

__all__ = ["Health", "PageContext", "read_failing_checks", "read_health", "write_scorecard"]


def write_scorecard(dm: DataModel, path: Path, context: PageContext) -> None:
    """They show the latest date, also after a backfill."""
    content, folder = read_content(dm, context), path.parent / DOMAINS_FOLDER
    names = page_names([domain["name"] for domain in content.domains])
    pages = {path: content} | {
        folder / name: domain_content(content, key, context.source_domains) for key, name in names.items()
    }
    # First, since a domain may have been renamed only in its letter case.
    outdated = [page for page in folder.glob("*.html") if page not in pages and _is_ours(page)]
    faults = remove([*outdated, *drafts_below(folder)])
    for page, part in pages.items():
        try:
            with replacing(page) as file:
                file.writelines(render(part, context, page))
        except RunError as fault:
            faults.append(str(fault))
    # One file that is in use must not leave the others out of date.
    if faults:
        raise RunError(" ".join(faults))


def _is_ours(page: Path) -> bool:
    """A page names its own file, so a copy that someone keeps under another name is not."""
    if not page.is_file():
        return False
    with page.open("rb") as file:
        return f'<meta name="dq-scorecard" content="{page.name}">'.encode() in file.read(1000)
