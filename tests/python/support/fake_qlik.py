"""Qlik Cloud and a client-managed site on loopback. Inside `with`, waiting takes no real time."""

import json
import os
import re
import threading
from contextlib import ExitStack, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from unittest import mock
from urllib.parse import parse_qsl, urlsplit
from uuid import UUID, uuid4

APP, TASK = str(UUID(int=0xA)), str(UUID(int=0xB))
TOKEN = "eyJ.token-4711"
HANG_UP, SILENCE = "hang up", "say nothing"


def refusal(status, code="", **headers):
    return status, {"errors": [{"code": code, "title": f"Refused {TOKEN}."}]}, headers


class FakeQlik:
    """A reload lasts `seconds` and ends as `outcome`. For a task, that lists the status of each try."""

    def __init__(self, outcome, *, prefix="", tls=None):
        self.outcome, self.seconds, self._prefix, self._tls = outcome, 12, prefix, tls
        self.now, self.busy_until, self.privileges, self.is_enabled = 0, 0, ["read", "reload"], True
        # When each reload began, by its id. Then, for a method, the answers that come before the real ones.
        self.started, self.setbacks, self.requests = {}, {"GET": [], "POST": []}, []
        self.closing = threading.Event()

    def __enter__(self):
        server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        server.fake = self
        if self._tls:
            server.socket = self._tls.wrap_socket(server.socket, server_side=True)
        self.url = f"{'https' if self._tls else 'http'}://127.0.0.1:{server.server_port}{self._prefix}"
        threading.Thread(target=server.serve_forever, args=(0.005,), daemon=True).start()
        self._exit = ExitStack()
        for step in (server.server_close, server.shutdown, self.closing.set):
            self._exit.callback(step)
        self._exit.enter_context(mock.patch.dict(os.environ, QLIK_TOKEN=TOKEN))
        clock = {"sleep": self._wait, "monotonic": lambda: self.now}
        self._exit.enter_context(mock.patch.multiple("dq_monitor.integrations.qlik", **clock))
        self._exit.enter_context(mock.patch("dq_monitor.common.retrying.sleep", self._wait))
        return self

    def __exit__(self, *raised):
        self._exit.close()

    def settings(self, **keys):
        which = {"app_id": APP} if isinstance(self.outcome, str) else {"task_id": TASK}
        return {"url": self.url, "token_env": "QLIK_TOKEN", **which, **keys}

    def answer(self, method, target, headers, body):
        self.requests.append((method, headers))
        if self.setbacks[method]:
            return self.setbacks[method].pop(0)
        if not self._tls and headers["Authorization"] != f"Bearer {TOKEN}":
            return refusal(401, "AUTH-1")
        address = urlsplit(target)
        if not address.path.startswith(f"{self._prefix}/"):
            return 302, "", {"Location": "/login"}
        request = f"{method} {address.path.removeprefix(self._prefix)}"
        if isinstance(self.outcome, str):
            return self._cloud(request, body)
        query = dict(parse_qsl(address.query))
        if (
            not re.fullmatch(r"[A-Za-z0-9]{16}", key := query.get("xrfkey", ""))
            or headers["X-Qlik-Xrfkey"] != key
        ):
            return 403, "XSRF prevention check failed.", {}
        return self._managed(request, query)

    def _cloud(self, request, body):
        if request == f"GET /api/v1/apps/{APP}":
            return 200, {"attributes": {"name": "Quality"}, "privileges": self.privileges}, {}
        if request == "POST /api/v1/reloads" and json.loads(body) == {"appId": APP}:
            if self.now < self.busy_until:
                return refusal(429, "RELOADS-007")
            return 201, {"id": self._start(), "status": "QUEUED"}, {}
        if (one := request.removeprefix("GET /api/v1/reloads/")) in self.started:
            status = "RELOADING" if self._is_running(one) else self.outcome
            return 200, {"status": status, "errorCode": "EngineError", "errorMessage": "Near 'DE89 3704'"}, {}
        return refusal(404, "RELOADS-004")

    def _managed(self, request, query):
        if request == f"GET /qrs/reloadtask/{TASK}":
            return 200, {"name": "Reload quality", "enabled": self.is_enabled}, {}
        if request == f"POST /qrs/task/{TASK}/start/synchronous":
            may_start = self.is_enabled and self.now >= self.busy_until
            return 201, {"value": self._start() if may_start else str(UUID(int=0))}, {}
        if (one := request.removeprefix("GET /qrs/executionsession/")) in self.started and self._is_running(
            one
        ):
            return 200, {"id": one}, {}
        if request == "GET /qrs/executionresult":
            one = query["filter"].removeprefix("ExecutionId eq ")
            tries = [*self.outcome[:-1], 2][:1] if self._is_running(one) else self.outcome
            results = [{"status": s, "startTime": f"2026-03-01T20:0{n}:00.000Z"} for n, s in enumerate(tries)]
            return 200, results[1:] + results[:1], {}
        return 404, "", {}

    def _start(self):
        self.started[one := str(uuid4())] = self.now
        self.busy_until = self.now + self.seconds
        return one

    def _is_running(self, one):
        return self.now < self.started[one] + self.seconds

    def _wait(self, seconds):
        self.now += seconds


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        fake = self.server.fake
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        answer = fake.answer(self.command, self.path, self.headers, body)
        if answer == SILENCE:
            fake.closing.wait()
        elif answer != HANG_UP:
            status, contents, headers = answer
            sent = (contents if isinstance(contents, str) else json.dumps(contents)).encode()
            self.send_response(status)
            for name, value in {"Content-Length": len(sent), **headers}.items():
                self.send_header(name.replace("_", "-"), str(value))
            with suppress(OSError):
                self.end_headers()
                self.wfile.write(sent)

    do_POST = do_GET

    def log_message(self, *arguments):
        pass
