"""Writes each page as one file: its first screen as HTML, with its data, scripts and chart library inside."""

import os
import re
from base64 import b64encode
from collections.abc import Collection, Iterator
from dataclasses import replace
from datetime import UTC, datetime
from functools import cache, partial
from hashlib import sha256
from importlib.util import find_spec
from pathlib import Path
from urllib.parse import quote, unquote, urlencode

from jinja2 import Environment, FileSystemLoader, StrictUndefined, Template
from markupsafe import Markup

from dq_monitor.common.errors import RunError, plural
from dq_monitor.common.files import atomic_open, remove, temp_files_below
from dq_monitor.history import DataModel
from dq_monitor.reporting import figures
from dq_monitor.reporting.paths import distinct_paths
from dq_monitor.reporting.scorecard.content import Content, PageContext, packed, packed_json, read_content
from dq_monitor.reporting.scorecard.isolation import domain_content
from dq_monitor.reporting.scorecard.overview import Overview

_PAGE = Path(__file__).with_name("page")
_MAX_NAME_CHARACTERS = 60
# A week, and a day's grace.
_STALE_AFTER_DAYS = 8


def write_scorecard(dm: DataModel, path: Path, context: PageContext) -> None:
    """Writes the project's page at `path`, and each domain's in scorecards/ beside it."""
    content, folder = read_content(dm, context), path.parent / "scorecards"
    pages = {path: content}
    for domain, name in page_names([domain.name for domain in content.domains]).items():
        pages[folder / name] = domain_content(content, domain, context.source_domains)
    # Outdated pages go first, since a domain may have been renamed only in its letter case.
    outdated = [page for page in folder.glob("*.html") if page not in pages and _is_ours(page)]
    failures = remove([*outdated, *temp_files_below(folder)])
    for page, part in pages.items():
        # One file that is in use must not leave the others out of date.
        try:
            with atomic_open(page) as file:
                file.writelines(render(part, context, page))
        except RunError as error:
            failures.append(str(error))
    if failures:
        raise RunError(" ".join(failures))


def page_names(domains: Collection[str]) -> dict[str, Path]:
    return distinct_paths({domain: [domain[:_MAX_NAME_CHARACTERS]] for domain in domains}, ".html")


def _is_ours(page: Path) -> bool:
    """Returns whether dq wrote the page under this name. A copy that someone keeps names another file."""
    if not page.is_file():
        return False
    with page.open("rb") as file:
        return f'<meta name="dq-scorecard" content="{page.name}">'.encode() in file.read(1000)


def render(content: Content, context: PageContext, page: Path) -> Iterator[str]:
    link = cache(partial(file_link, output=context.output_dir, page=page))
    rules = [
        vars(rule)
        | {"file_url": link(rule.file_url), "work_list_url": link(rule.work_list_url), "details": None}
        for rule in content.rules
    ]
    overviews = [Overview(content, domain) for domain in content.domains]
    return _template().generate(
        content=content,
        file_name=page.name,
        target=context.target,
        overviews=overviews if content.domain else [Overview(content, None), *overviews],
        domain_titles={domain.name: domain.title for domain in content.domains},
        packed_data=packed_json(vars(replace(content, failed_steps=[], groups=[])) | {"rules": rules}),
        stale_after_days=_STALE_AFTER_DAYS,
        is_stale=content.day and (datetime.now(UTC).date() - content.day).days > _STALE_AFTER_DAYS,
    )


def file_link(url: str | None, output: Path, page: Path) -> str | None:
    """Returns a web address as it is, and a relative link to a local file, which survives a move."""
    if not url or ":" in url:
        return url if url and re.match(r"https?://", url, re.IGNORECASE) else None
    file = output / unquote(url)
    return quote(Path(os.path.relpath(file, page.parent)).as_posix()) if file.is_file() else None


def _view_link(view: str, **filters: str | None) -> str:
    query = urlencode({name: value for name, value in filters.items() if value})
    return f"#{view}?{query}" if query else f"#{view}"


@cache
def _template() -> Template:
    # Optimizing the templates takes longer than filling them.
    pages = Environment(
        loader=FileSystemLoader(_PAGE), autoescape=True, undefined=StrictUndefined, optimized=False
    )
    pages.trim_blocks = pages.lstrip_blocks = True
    pages.filters |= {"percent": figures.percent, "points": figures.points, "number": figures.count}
    pages.filters |= {"plural": plural, "long_date": lambda day: f"{day.day} {day:%B %Y}"}
    names = (_PAGE / "scripts.txt").read_text("utf-8").splitlines()
    script = "\n".join((_PAGE / name).read_text("utf-8") for name in names if name.endswith(".js"))
    # Importing plotly would take longer than writing the pages.
    if not ((package := find_spec("plotly")) and package.origin):
        raise RunError("The scorecard needs the package plotly. Install dq-monitor again.")
    plotly = (Path(package.origin).parent / "package_data/plotly.min.js").read_bytes()
    pages.globals |= {
        "link": _view_link,
        "style": Markup((_PAGE / "style.css").read_text("utf-8")),
        "script": Markup(script),
        "script_hashes": [b64encode(sha256(code).digest()).decode() for code in (script.encode(), plotly)],
        # The quickest level, since every run pays for it. The best would save a seventh.
        "packed_plotly": packed(plotly, level=1),
    }
    return pages.get_template("page.html")
