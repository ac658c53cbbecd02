"""A page as one file: its first screen as HTML, and its data, scripts and chart library inside it."""

from base64 import b64encode
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import cache, partial
from hashlib import sha256
from importlib.util import find_spec
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined, Template
from markupsafe import Markup

from dq_monitor.common.errors import RunError, plural
from dq_monitor.reporting.scorecard import figures
from dq_monitor.reporting.scorecard.content import Content
from dq_monitor.reporting.scorecard.context import PageContext
from dq_monitor.reporting.scorecard.links import file_link, view_link
from dq_monitor.reporting.scorecard.overview import Overview
from dq_monitor.reporting.scorecard.packing import packed, packed_json

_PAGE = Path(__file__).with_name("page")
# They share one scope, and the last one starts the page.
_SCRIPTS = (
    "format",
    "data",
    "elements",
    "charts",
    "filters",
    "overview",
    "trends",
    "rules",
    "rule",
    "monitors",
    "alerts",
    "cleaning",
    "navigation",
)
# A week, and a day's grace.
_STALE_AFTER_DAYS = 8


@dataclass(frozen=True)
class _Assets:
    template: Template
    style: Markup
    script: Markup
    packed_plotly: Markup
    policy: str


def render(content: Content, context: PageContext, page: Path) -> Iterator[str]:
    assets, link = _assets(), cache(partial(file_link, output=context.output_dir, page=page))
    rules = [
        rule | {name: link(rule[name]) for name in ("file_url", "work_list_url")} | {"details": None}
        for rule in content.rules
    ]
    overviews = [Overview(content, domain) for domain in content.domains]
    return assets.template.generate(
        assets=assets,
        content=content,
        file_name=page.name,
        target=context.target,
        overviews=overviews if content.domain else [Overview(content, None), *overviews],
        domain_titles={domain["name"]: domain["title"] for domain in content.domains},
        packed_data=packed_json(vars(replace(content, rules=rules, faults=[], groups=[]))),
        stale_after_days=_STALE_AFTER_DAYS,
        is_stale=content.day and (datetime.now(UTC).date() - content.day).days > _STALE_AFTER_DAYS,
    )


@cache
def _assets() -> _Assets:
    pages = Environment(
        loader=FileSystemLoader(_PAGE),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        # Optimizing the templates takes longer than filling them.
        optimized=False,
    )
    pages.filters |= {"percent": figures.percent, "points": figures.points, "number": figures.count}
    pages.filters |= {"plural": plural, "long_date": lambda day: f"{day.day} {day:%B %Y}"}
    pages.globals["link"] = view_link
    script = "\n".join((_PAGE / f"{name}.js").read_text(encoding="utf-8") for name in _SCRIPTS)
    plotly = _plotly_source()
    hashes = (f"'sha256-{b64encode(sha256(code).digest()).decode()}'" for code in (script.encode(), plotly))
    return _Assets(
        template=pages.get_template("page.html"),
        style=Markup((_PAGE / "style.css").read_text(encoding="utf-8")),
        script=Markup(script),
        # The quickest level, since every run pays for it. The best would save a seventh.
        packed_plotly=packed(plotly, level=1),
        policy=f"default-src 'none'; script-src {' '.join(hashes)}; style-src 'unsafe-inline'; "
        "img-src data:; base-uri 'none'; form-action 'none'",
    )


def _plotly_source() -> bytes:
    # Found without the import, which takes longer than writing the pages.
    package = find_spec("plotly")
    if not (package and package.origin):
        raise RunError("The scorecard needs the package plotly. Install dq-monitor again.")
    return (Path(package.origin).parent / "package_data/plotly.min.js").read_bytes()
