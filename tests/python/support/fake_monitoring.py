"""Cloud Monitoring's gRPC service on loopback, with its documented limits on a write."""

import re
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from datetime import UTC, datetime, timedelta
from types import SimpleNamespace
from unittest import mock

import grpc
from google.cloud import monitoring_v3 as api

PROJECT = "watching"
SILENCE = "say nothing"


class FakeMonitoring:
    """Inside `with`, the client's waits between tries take no real time."""

    def __enter__(self):
        # The series of each write; and status codes that come before the real answers.
        self.writes, self.setbacks, self._closing, self._now = [], [], threading.Event(), 0
        methods = {
            "CreateTimeSeries": (self._create, api.CreateTimeSeriesRequest, lambda _: b""),
            "ListMetricDescriptors": (
                self._list,
                api.ListMetricDescriptorsRequest,
                api.ListMetricDescriptorsResponse.serialize,
            ),
        }
        handlers = {
            name: grpc.unary_unary_rpc_method_handler(serve, request.deserialize, respond)
            for name, (serve, request, respond) in methods.items()
        }
        service = grpc.method_handlers_generic_handler("google.monitoring.v3.MetricService", handlers)
        server = grpc.server(ThreadPoolExecutor(4), [service])
        self.settings = {
            "project": PROJECT,
            "endpoint": f"http://127.0.0.1:{server.add_insecure_port('127.0.0.1:0')}",
        }
        server.start()
        self._exit = ExitStack()
        self._exit.callback(lambda: server.stop(0).wait())
        self._exit.callback(self._closing.set)
        clock = SimpleNamespace(sleep=self._wait, monotonic=lambda: self._now)
        for module in ("retry_unary", "retry_base"):
            self._exit.enter_context(mock.patch(f"google.api_core.retry.{module}.time", clock))
        return self

    def __exit__(self, *raised):
        self._exit.close()

    def values(self, name, write=-1):
        """By the labels' values, without the target's."""
        return {
            tuple(v for k, v in sorted(one.metric.labels.items()) if k != "target"): one.points[
                0
            ].value.double_value
            for one in self.writes[write]
            if one.metric.type == f"custom.googleapis.com/dq/{name}"
        }

    def _create(self, request, context):
        self._admit(request, context)
        identities = {(one.metric.type, *sorted(one.metric.labels.items())) for one in request.time_series}
        if not 0 < len(identities) == len(request.time_series) <= 200 or not all(
            map(_is_valid, request.time_series)
        ):
            context.abort(grpc.StatusCode.INVALID_ARGUMENT, "One or more TimeSeries could not be written.")
        self.writes.append(list(request.time_series))
        return object()

    def _list(self, request, context):
        self._admit(request, context)
        prefix = re.fullmatch(r'metric\.type = starts_with\("(.*)"\)', request.filter)[1]
        types = sorted(
            {one.metric.type for write in self.writes for one in write if one.metric.type.startswith(prefix)}
        )
        page = int(request.page_token or 0)
        return api.ListMetricDescriptorsResponse(
            metric_descriptors=[{"type": name} for name in types[page : page + 1]],
            next_page_token=str(page + 1) if types[page + 1 :] else "",
        )

    def _admit(self, request, context):
        if self.setbacks:
            if (code := self.setbacks.pop(0)) == SILENCE:
                self._closing.wait()
                code = grpc.StatusCode.CANCELLED
            context.abort(code, "Refused.")
        if request.name != f"projects/{PROJECT}":
            context.abort(
                grpc.StatusCode.PERMISSION_DENIED, "Permission denied (or the resource may not exist)."
            )

    def _wait(self, seconds):
        self._now += seconds


def _is_valid(series):
    now = datetime.now(UTC)
    return (
        (series.resource.type, dict(series.resource.labels)) == ("global", {"project_id": PROJECT})
        and re.fullmatch(r"custom\.googleapis\.com/[\w/]+", series.metric.type)
        and all(re.fullmatch(r"[a-z]\w{0,99}", k) and len(v) <= 1024 for k, v in series.metric.labels.items())
        and len(series.points) == 1
        and now - timedelta(hours=25) < series.points[0].interval.end_time <= now
        and "double_value" in series.points[0].value
    )
