"""Writes each page as one file: its first screen as HTML, with its data, scripts and chart library inside."""

import os
import re
from base64 import b64encode
from collections import Counter, defaultdict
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
from dq_monitor.history.records import Label
from dq_monitor.quality.rules.definitions import is_about_freshness
from dq_monitor.reporting import figures
from dq_monitor.reporting.destination import distinct_paths
from dq_monitor.reporting.scorecard.content import (
    Content,
    PageContext,
    ShownRule,
    packed,
    packed_json,
    read_content,
)
from dq_monitor.reporting.scorecard.isolation import domain_content

_PAGE = Path(__file__).with_name("page")
_MAX_NAME_CHARACTERS = 60
# A week, and a day's grace.
_STALE_AFTER_DAYS = 8
_URGENT, _MOVERS = 5, 4
# A smaller change would be written as 0.0 points.
_LEAST_MOVE = 0.0005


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
        packed_data=packed_json(
            vars(replace(content, failed_steps=[], groups=[], coverage=[]))
            | {"rules": rules, "profiles": list(content.profiles)}
        ),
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


class Overview:
    """The first screen of one domain, or of the whole project if `domain` is None."""

    def __init__(self, content: Content, domain: Label | None) -> None:
        self.domain, self.name = domain, domain.name if domain else None
        self.groups = {(group.domain, group.dimension): group for group in content.groups}
        self.clean_rows = {table.table_id: table for table in content.tables}
        self.rules = [rule for rule in content.rules if self.name in (None, rule.domain)]
        self.decided = [t for t in content.cleaned_tables if t.releases and self.name in (None, t.domain)]
        self._counted = [rule for rule in self.rules if rule.counts_for_health]
        used = {rule.dimension for rule in self._counted}
        self.dimensions = [dimension for dimension in content.dimensions if dimension.name in used]
        self.turns = Counter(rule.turn for rule in self._counted)

        failing = [rule for rule in self.rules if rule.status == "fail"]
        # A failure on a cleaned table mostly repeats one on its source, so only a blocking one is urgent.
        to_fix = (r for r in failing if r.is_blocking or (r.counts_for_health and r.open_rows))
        self.urgent = [rule for rule in to_fix if not rule.is_default_check][:_URGENT]
        # Late data has a notice of its own, apart from the other checks on a table as a whole.
        self.late = [rule for rule in failing if is_about_freshness(rule.test_kind)]
        checks = (r for r in failing if r.counts_for_health and (r.rows_evaluated is None or not r.table_id))
        self.failing_checks = [rule for rule in checks if not is_about_freshness(rule.test_kind)]

        scored_anew = [rule for rule in self._counted if rule.score is not None and not rule.carried_from]
        self._followed = [rule for rule in scored_anew if rule.has_key]
        # The rules whose failing rows, now or last time, have no key to follow them by.
        keyless = (rule for rule in scored_anew if rule.rows_evaluated and not rule.has_key)
        self.unfollowed = sum(bool(rule.rows_failed or rule.score_change) for rule in keyless)

        # Both keep the order of urgency. A cause says why a rule's data is missing.
        self.rules_by_table: dict[str | None, list[ShownRule]] = defaultdict(list)
        self.rules_by_cause: dict[str, list[ShownRule]] = defaultdict(list)
        for rule in self.rules:
            self.rules_by_table[rule.table_id or rule.table_name].append(rule)
            if rule.counts_for_health and rule.latest_cause:
                self.rules_by_cause[rule.latest_cause].append(rule)

    def movers(self) -> list[ShownRule]:
        """Returns the largest falls and then the largest rises, half of each if there are enough."""
        moved = [r for r in self._counted if r.weight and abs(r.score_change or 0) >= _LEAST_MOVE]
        moved.sort(key=lambda rule: -abs((rule.weight or 0) * (rule.score_change or 0)))
        fallen = [rule for rule in moved if (rule.score_change or 0) < 0]
        risen = [rule for rule in moved if (rule.score_change or 0) > 0]
        return [*fallen[: max(_MOVERS // 2, _MOVERS - len(risen))], *risen][:_MOVERS]

    def rows(self, count: str) -> int | None:
        """Adds up a count such as `rows_new`. Returns None if no rule can tell, for want of a row key."""
        total = sum(getattr(rule, count) or 0 for rule in self._followed)
        is_known = total or not self.unfollowed or any(rule.rows_failed for rule in self._followed)
        return total if is_known else None
