"""Walks through the pages, and refuses a walk that lost or repeated a row."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from hashlib import blake2b

from requests import Response

from dq_monitor.common.errors import RunError, TransientFault
from dq_monitor.common.retrying import Setback
from dq_monitor.ingest.odata.metadata import EntityType
from dq_monitor.ingest.odata.query import Query
from dq_monitor.ingest.odata.service import Service
from dq_monitor.ingest.odata.transport import with_options
from dq_monitor.ingest.odata.values import Row, as_row, parse_json
from dq_monitor.project.feeds import Feed

_MOST_EMPTY_PAGES = 100


@dataclass(frozen=True)
class _Page:
    url: str
    rows: list[Row]
    count: int | None
    next_link: str | None


def read_rows(service: Service, feed: Feed, entity: EntityType, query: Query) -> Iterator[Row]:
    # A nameless database spills to a temporary file, so the keys of a big table do not fill the memory.
    with closing(sqlite3.connect("", check_same_thread=False)) as seen:
        seen.execute("create table seen (digest blob primary key) without rowid")
        yield from _Walk(service, feed, entity, query, seen).rows()


@dataclass
class _Walk:
    service: Service
    feed: Feed
    entity: EntityType
    query: Query
    seen: sqlite3.Connection
    received: int = 0
    expected: int | None = None

    def rows(self) -> Iterator[Row]:
        url = with_options(self.service.name, self.query.options)
        for rows in self._by_offset(url) if self.feed.pages_by == "offset" else self._by_link(url):
            self._refuse_repeats(rows)
            self.received += len(rows)
            yield from rows
            rows.clear()
        if self.feed.check_count and self.expected != self.received:
            raise TransientFault(
                f"{self.service.name} counted {self.expected} rows but sent {self.received}. Run again; if "
                "it stays so, try another `paging`, or set `check_count: false` if the count is wrong."
            )

    def _by_link(self, url: str) -> Iterator[list[Row]]:
        headers = (
            {} if self.feed.is_successfactors else {"Prefer": f"odata.maxpagesize={self.feed.page_size}"}
        )
        empty_pages = 0
        while empty_pages < _MOST_EMPTY_PAGES:
            page = self._fetch(url, headers)
            # The first count: a link may hide an offset, so that a deletion loses another row.
            self.expected = page.count if self.expected is None else self.expected
            empty_pages = 0 if page.rows else empty_pages + 1
            yield page.rows
            if not page.next_link:
                return
            url = self.service.resolve(page.next_link, page.url)
        raise RunError(f"{self.service.name} sent {empty_pages} empty pages in a row. Set `paging: offset`.")

    def _by_offset(self, url: str) -> Iterator[list[Row]]:
        """Each page starts with the last row of the one before, which shows whether the rows have moved.

        Only a page with nothing new ends the walk, as a short one may be the server's own limit.
        """
        overlap: list[bytes] = []
        while True:
            window = {"$top": str(self.feed.page_size), "$skip": str(self.received - len(overlap))}
            page = self._fetch(with_options(url, window), {})
            if len(page.rows) > self.feed.page_size:
                raise RunError(f"{self.service.name} ignores $top. Set `paging: server`.")
            if [self._digest(row) for row in page.rows[: len(overlap)]] != overlap:
                raise TransientFault(
                    f"The rows of {self.service.name} moved between two pages, so some could be lost. Run "
                    "again; if it stays so, the service ignores $skip or $orderby: set `paging: server`."
                )
            # The latest count, since a row that is added further on does no harm.
            self.expected = self.expected if page.count is None else page.count
            repeated = len(overlap)
            # Pages of one row have no room to overlap.
            overlap = [self._digest(page.rows[-1])] if len(page.rows) > 1 else []
            del page.rows[:repeated]
            if not page.rows:
                if page.next_link:
                    raise RunError(f"{self.service.name} has more rows behind a link. Set `paging: server`.")
                return
            yield page.rows

    def _fetch(self, url: str, headers: dict[str, str]) -> _Page:
        page = self.service.get(url, {"Accept": "application/json", **headers}, self._parse)
        if self.feed.check_count and self.expected is None and page.count is None:
            raise RunError(
                f"{self.service.name} does not count its rows, so a load that is cut short could pass. "
                "Set `check_count: false` to accept that."
            )
        return page

    def _parse(self, response: Response) -> _Page:
        try:
            body = parse_json(response.content)
        except ValueError:
            if response.content.lstrip()[:1] in (b"", b"{"):
                raise Setback("sent a page that was cut off or is not valid JSON") from None
            body = None
        match body:
            case {"value": list(sent)} if self.feed.protocol == "v4" and "error" not in body:
                count, link = body.get("@odata.count"), body.get("@odata.nextLink")
            case {"d": {"results": list(sent)} as content} if "error" not in body:
                count, link = content.get("__count"), content.get("__next")
            case {"d": list(sent)}:
                count, link = None, None
            case _:
                raise self._not_a_page()
        if not (isinstance(link, str | None) and all(isinstance(entity, dict) for entity in sent)):
            raise self._not_a_page()
        rows = [as_row(entity, self.entity) for entity in sent]
        return _Page(response.url, rows, int(count) if str(count).isdecimal() else None, link)

    def _not_a_page(self) -> RunError:
        return RunError(f"{self.service.name} did not answer with rows in JSON. Check `url` and `protocol`.")

    def _refuse_repeats(self, rows: list[Row]) -> None:
        """A key that repeats within one page is the source's own duplicate, and for a rule to find."""
        try:
            self.seen.executemany("insert into seen values (?)", {(self._digest(row),) for row in rows})
        except sqlite3.IntegrityError:
            raise TransientFault(
                f"{self.service.name} sent the same {', '.join(self.query.identity) or 'row'} on two pages. "
                "Run again; if it stays so, that key is not unique or not sorted: try another `paging`."
            ) from None

    def _digest(self, row: Row) -> bytes:
        identity = [row.get(column) for column in self.query.identity] or sorted(row.items())
        return blake2b(repr(identity).encode(), digest_size=16).digest()
