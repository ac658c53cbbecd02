"""A real PostgreSQL server on loopback. dq reads it as a role that may only select."""

import os
import pwd
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from uuid import uuid4

import psycopg2
import yaml

# Debian keeps the server's programs off the PATH.
_FOLDERS = [*map(str, sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True)), *os.get_exec_path()]
INITDB = shutil.which("initdb", path=os.pathsep.join(_FOLDERS))
MISSING = "PostgreSQL's server is not installed, so `dq check` on another adapter is not tested."
_ROLES = """
    create role reader login in role pg_read_all_data;
    alter role reader set default_transaction_read_only = on"""


@dataclass
class Database:
    port: int
    name: str

    def connect(self):
        """As the owner."""
        connection = psycopg2.connect(host="127.0.0.1", port=self.port, user="owner", dbname=self.name)
        connection.autocommit = True
        return closing(connection)

    def sql(self, statement, parameters=None):
        with self.connect() as connection, connection.cursor() as cursor:
            cursor.execute(statement, parameters)
            return cursor.fetchall() if cursor.description else None

    def output(self, user="reader", **more):
        place = {"host": "127.0.0.1", "port": self.port, "dbname": self.name, "schema": "public"}
        return {"type": "postgres", **place, "user": user, "password": "unused", "threads": 2, **more}

    def write_profile(self, folder, profile="dq_monitor", **outputs):
        """Its default target reads, and `owner` builds."""
        outputs = {"reader": self.output(), "owner": self.output("owner"), **outputs}
        (folder / "profiles.yml").write_text(
            yaml.safe_dump({profile: {"target": "reader", "outputs": outputs}})
        )

    def copy_from(self, duckdb, schema, into=None):
        """Copies a schema's tables out of an open DuckDB."""
        into = into or schema
        self.sql(f"create schema if not exists {into}")
        listed = "select table_name from duckdb_tables() where schema_name = ?"
        with tempfile.TemporaryDirectory() as folder, self.connect() as connection:
            for (name,) in duckdb.execute(listed, [schema]).fetchall():
                types = {"DOUBLE": "float8", "VARCHAR": "text", '"NULL"': "int"}
                described = duckdb.execute(f'describe {schema}."{name}"').fetchall()
                columns = ", ".join(f'"{one[0]}" {types.get(one[1], one[1])}' for one in described)
                duckdb.execute(f"copy {schema}.\"{name}\" to '{folder}/rows.csv' (header false)")
                with Path(folder, "rows.csv").open("rb") as rows, connection.cursor() as cursor:
                    cursor.execute(f'create table {into}."{name}" ({columns})')
                    cursor.copy_expert(f'copy {into}."{name}" from stdin (format csv)', rows)


@dataclass
class Server:
    port: int
    pid: int

    def new_database(self):
        first, name = Database(self.port, "postgres"), f"db_{uuid4().hex[:8]}"
        first.sql(f"create database {name}")
        first.sql(f"revoke temporary on database {name} from public")
        return Database(self.port, name)


@contextmanager
def running_server():
    with tempfile.TemporaryDirectory(prefix="postgres-") as folder, socket.socket() as free:
        user = {}
        # The server refuses to run as root.
        if os.getuid() == 0:
            nobody = pwd.getpwnam("nobody")
            user = {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}
            os.chown(folder, nobody.pw_uid, nobody.pw_gid)
        options = ["--username=owner", "--auth=trust", "--encoding=UTF8", "--locale=C.UTF-8", "--no-sync"]
        subprocess.run([INITDB, *options, folder], cwd=folder, check=True, capture_output=True, **user)
        free.bind(("127.0.0.1", 0))
        port = free.getsockname()[1]
        free.close()
        settings = ["listen_addresses=127.0.0.1", "unix_socket_directories=", "fsync=off", "timezone=UTC"]
        command = [Path(INITDB).with_name("postgres"), "-D", folder, "-p", str(port)]
        command += [f"--{setting}" for setting in settings]
        with subprocess.Popen(command, cwd=folder, stderr=subprocess.DEVNULL, **user) as server:
            try:
                _once_it_listens(server, lambda: Database(port, "postgres").sql(_ROLES))
                yield Server(port, server.pid)
            finally:
                server.send_signal(signal.SIGINT)


def _once_it_listens(server, work):
    deadline = time.monotonic() + 60
    while True:
        try:
            return work()
        except psycopg2.OperationalError:
            if server.poll() is not None or time.monotonic() > deadline:
                raise
            time.sleep(0.1)
