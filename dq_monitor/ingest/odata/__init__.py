"""Reads an OData entity set from SuccessFactors or SAP Gateway, as text."""

from collections.abc import Iterator, Sequence
from contextlib import closing
from datetime import date, datetime

from dq_monitor.ingest.odata.metadata import read_entity_type
from dq_monitor.ingest.odata.paging import read_rows
from dq_monitor.ingest.odata.query import plan_query
from dq_monitor.ingest.odata.service import Service
from dq_monitor.project.feeds import Feed

__all__ = ["read_entities"]


def read_entities(
    feed: Feed, *, key: Sequence[str], day: date, since: date | datetime | None
) -> Iterator[dict[str, str | None]]:
    """The rows that are effective on `day`, and changed at or after `since` if that is given.

    `key` orders the pages where the service's own key cannot. Against a column with a time zone, a `since`
    without one counts as UTC. The count is checked after the last row, so keep nothing unless the iterator
    ends without a RunError.
    """
    with closing(Service(feed)) as service:
        entity = read_entity_type(service, feed)
        yield from read_rows(service, feed, entity, plan_query(feed, entity, key, day, since))
