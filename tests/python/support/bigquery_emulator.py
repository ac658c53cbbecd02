"""BigQuery on loopback, for the real adapter and client."""

import subprocess
from contextlib import contextmanager
from pathlib import Path

import pytest
import requests
from google.auth.credentials import AnonymousCredentials
from google.cloud import bigquery

from support.bigquery_analyzer import AnalyzingWarehouse
from support.sandbox import REPOSITORY

PROJECT = "prj-data-dq-selfservice-dev"
_PYTHON = REPOSITORY / ".tools/emulator/bin/python"


class Emulator:
    def __init__(self, port):
        self.url = f"http://127.0.0.1:{port}"
        self.client = bigquery.Client(
            PROJECT, AnonymousCredentials(), location="EU", client_options={"api_endpoint": self.url}
        )

    def attach(self, sandbox):
        """Points the sandbox's BigQuery targets here."""
        login = [
            "method: oauth-secrets",
            "token: none",
            f"api_endpoint: {self.url}",
            "job_retries: 0",
            "job_retry_deadline_seconds: 2",
        ]
        sandbox.edit("profiles.yml", "method: oauth", "\n      ".join(login))
        return sandbox

    def sql(self, statement):
        return [row.values() for row in self.client.query_and_wait(statement)]

    @property
    def log(self):
        """Each query with its `sql`, and each new or loaded `table` with its `fields`."""
        return self._order()

    def refusals(self):
        """What Google's analyzer has against the statements so far."""
        return AnalyzingWarehouse(PROJECT).replay(self.log)

    def reset(self):
        self._order(reset=True)

    @contextmanager
    def failing(self, match, status, reason, message="Refused", count=-1):
        """Requests whose method, path and body hold `match` get an error."""
        self._order(
            faults=[{"match": match, "status": status, "reason": reason, "message": message, "count": count}]
        )
        try:
            yield
        finally:
            self._order(faults=[])

    def _order(self, **order):
        return requests.post(f"{self.url}/_test", json=order, timeout=60).json()


@contextmanager
def running_emulator():
    if not _PYTHON.exists():
        pytest.fail("The emulator is not installed. Run `make test` once.")
    command = [_PYTHON, Path(__file__).with_name("emulator_server.py")]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as server:
        try:
            yield Emulator(int(server.stdout.readline()))
        finally:
            server.kill()
