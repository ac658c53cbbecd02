"""The BigQuery emulator Crucible, with what it lacks. It runs in that package's own environment.

It adds dry runs, labels, descriptions with ETags, loads from JSON, the cap on bytes, renaming, a log, and faults on demand.
"""

import gzip
import json
import socket
import threading

import sqlglot
import uvicorn
from crucible.dialects.bigquery import ddl, metadata, types
from crucible.dialects.bigquery.dialect import DIALECT
from crucible.engine import Catalog, Column, CrucibleError, Engine, ErrorKind, TableInfo
from crucible.engine.catalog import qualified
from crucible.engine.types import parse_type
from crucible.server.bigquery import app, encoding, jobs
from crucible.server.bigquery.errors import error_response, http_error
from emulator_sql import mend_translation
from sqlglot import exp
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import JSONResponse
from starlette.routing import Route

BYTES_PER_TABLE = 10 * 2**20
log, faults, running = [], [], []
# DuckDB refuses two changes to its catalog at once.
one_at_a_time = threading.RLock()


def place_of(reference):
    return [reference[key] for key in ("projectId", "datasetId", "tableId")]


def bytes_read(sql):
    """BigQuery's least bill for each table that is named."""
    return BYTES_PER_TABLE * (sql.count("`.`") // 2)


def labels_of(properties):
    written = properties.get("options", {}).get("labels")
    pairs = sqlglot.parse_one(written, read="bigquery").expressions if written else []
    return {key.name: value.name for key, value in (pair.expressions for pair in pairs)}


def quick_table(catalog, project, dataset, name):
    """Crucible lists every column of every table for this."""
    if not catalog.catalog_exists(project):
        return None
    try:
        columns = catalog._rows(f"describe {qualified(project, dataset, name)}")
    except CrucibleError:
        return None
    is_view = (project, dataset, name) in views
    typed = [Column(column, parse_type(kind)) for column, kind, *_ in columns]
    properties = catalog.properties(project, dataset, name)
    return TableInfo(project, dataset, name, "view" if is_view else "table", typed, properties)


views, properties, descriptions = {}, {}, {}
Catalog.table = quick_table
Catalog.properties = lambda _, *place: properties.get(place, {})
Catalog.set_properties = lambda _, *place: properties.__setitem__(place[:3], place[3])
Catalog.clear_properties = lambda _, *place: (properties.pop(place, None), views.pop(place, None))
app._QUERY_REQUEST_KEYS |= {"connectionProperties", "jobTimeoutMs"}
jobs._IGNORED_QUERY_KEYS |= {"connectionProperties"}
plan_create, plan_alter = ddl.plan_create, ddl.plan_alter


def create(tree, context):
    query = tree.expression and tree.expression.sql("bigquery")
    plan = plan_create(tree, context)
    if tree.kind == "VIEW":
        views[tuple(vars(metadata.name_of(tree.this, context)).values())] = query
    return plan


def alter(tree, context):
    action = tree.args["actions"][0]
    if not isinstance(action, exp.AlterRename):
        tree.set("kind", "TABLE")
        return plan_alter(tree, context)
    old = tuple(vars(metadata.name_of(tree.this, context)).values())
    properties[(*old[:2], action.this.name)] = properties.pop(old, {})
    sql = f"alter table {qualified(*old)} rename to {qualified(action.this.name)}"
    return ddl._command("ALTER_TABLE", lambda later: later.run_sql(sql, returns_rows=False))


ddl.plan_create, ddl.plan_alter = create, alter


class Runner(jobs.Runner):
    def run_query(self, job):
        running.append(job)
        with one_at_a_time:
            job = super().run_query(job)
        running.pop()
        return job

    def _load(self, job, config, data):
        place, fields = place_of(config["destinationTable"]), config["schema"]["fields"]
        with one_at_a_time:
            log.append({"table": place, "fields": fields, "load": job.configuration})
            if config.get("sourceFormat") != "NEWLINE_DELIMITED_JSON":
                return super()._load(job, config, data)
            return self._load_json(place, fields, config["writeDisposition"], data)

    def _load_json(self, place, fields, disposition, data):
        rows = [
            json.loads(line)
            for line in (gzip.decompress(data) if data[:2] == b"\x1f\x8b" else data).splitlines()
        ]
        if unknown := {name for row in rows for name in row} - {field["name"] for field in fields}:
            raise CrucibleError(ErrorKind.INVALID_QUERY, f"No such field: {min(unknown)}.")
        if any(set(field["name"]) & set('!"$()*,./;?@[\\]^`{}~') for field in fields):
            raise CrucibleError(ErrorKind.INVALID_QUERY, "Invalid field name.")
        kinds = {
            f["name"]: types.storage_type(encoding.warehouse_type_from_field(f)).sql("duckdb") for f in fields
        }
        select = "select unnest(from_json_strict(?, ?), max_depth := 2)"
        filled = [{name: row.get(name) for name in kinds} for row in rows]
        start = "insert into {}" if disposition == "WRITE_APPEND" else "create or replace table {} as"
        with self.engine.cursor(DIALECT.new_session(place[0])) as cursor:
            if not self.engine.catalog(cursor).table(*place):
                raise CrucibleError(ErrorKind.NOT_FOUND, f"Not found: Table {'.'.join(place)}")
            cursor.execute(
                f"{start.format(qualified(*place))} {select}", [json.dumps(filled), json.dumps([kinds])]
            )


class Server(app.BigQueryServer):
    def __init__(self):
        super().__init__(Engine())
        self.runner = Runner(self.engine, self.store)

    def _context_run(self, project, work):
        with one_at_a_time:
            return super()._context_run(project, work)

    def _table_resource(self, info, *others):
        query = views.get((info.catalog, info.schema, info.name))
        view = {"view": {"query": query, "useLegacySql": False}} if query else {}
        described = descriptions.get((info.catalog, info.schema, info.name), {"etag": "0"})
        labels = {"labels": labels_of(info.properties)}
        return super()._table_resource(info, *others) | view | labels | described

    async def tables_patch(self, request):
        body, place = (
            await request.json(),
            tuple(map(request.path_params.get, ("project", "dataset", "table"))),
        )
        if "description" not in body:
            return await super().tables_patch(request)
        etag = descriptions.get(place, {"etag": "0"})["etag"]
        if request.headers.get("If-Match", etag) != etag:
            return error_response(412, "conditionNotMet", "Precondition check failed.", "FAILED_PRECONDITION")
        descriptions[place] = {"etag": str(int(etag) + 1), "description": body["description"]}
        return await self.tables_get(request)

    async def tables_insert(self, request):
        body = await request.json()
        place, fields = place_of(body["tableReference"]), body.get("schema", {}).get("fields", [])
        head, options = "`{}`.`{}`.`{}`".format(*place), f"options (labels = {list(body['labels'].items())})"
        if "view" in body:
            sql = f"create view {head} {options} as {body['view']['query']}"
        else:
            sql = f"create table {head} ({', '.join(map(app._column_sql, fields))})"
            sql += f" partition by {body['timePartitioning']['field']}" if "timePartitioning" in body else ""
            sql += f" cluster by {', '.join(body['clustering']['fields'])}" if "clustering" in body else ""
            sql += f" {options}"

        def create_table(context):
            if context.catalog.table(*place):
                raise CrucibleError(ErrorKind.ALREADY_EXISTS, f"Already Exists: Table {'.'.join(place)}")
            context.execute(DIALECT.split(sql)[0])
            log.append({"table": place, "fields": fields})
            return self._describe(context, self._find(context, *place), "")

        try:
            return JSONResponse(await run_in_threadpool(self._context_run, place[0], create_table))
        except CrucibleError as error:
            return http_error(error)

    async def jobs_query(self, request):
        body = await request.json()
        return self._refusal(body, body.get("labels")) or await super().jobs_query(request)

    async def jobs_insert(self, request):
        body = await request.json()
        config = body["configuration"]
        if not config.get("dryRun"):
            return self._refusal(config["query"], config.get("labels")) or await super().jobs_insert(request)
        sql = config["query"]["query"]
        log.append({"sql": sql, "is_dry": True})
        try:
            found = await run_in_threadpool(
                self._context_run, request.path_params["project"], lambda c: dry_run(sql, c)
            )
        except CrucibleError as error:
            return http_error(error)
        return JSONResponse(body | {"status": {"state": "DONE"}, "statistics": {"query": found}})

    def _refusal(self, query, labels):
        cap = query.get("maximumBytesBilled")
        log.append(
            {
                "sql": query["query"],
                "labels": labels,
                "cap": cap,
                "others": len(running),
                "settings": query.get("connectionProperties"),
            }
        )
        if cap and bytes_read(query["query"]) > int(cap):
            message = f"Query exceeded limit for bytes billed: {cap}."
            return error_response(400, "bytesBilledLimitExceeded", message, "INVALID_ARGUMENT")
        return None


def dry_run(sql, context):
    statement, *others = DIALECT.split(sql)
    if others or not isinstance(statement.tree, exp.Query):
        return {"statementType": "SCRIPT" if others else statement.tree.key.upper()}
    statement.tree.limit(0, copy=False)
    columns = [(column.name, column.type) for column in context.execute(statement).columns]
    return {
        "statementType": "SELECT",
        "schema": encoding.schema(columns),
        "totalBytesProcessed": str(bytes_read(sql)),
    }


def with_faults(inner):
    async def answer(scope, receive, send):
        if scope["type"] != "http" or not faults or scope["path"].startswith("/_test"):
            return await inner(scope, receive, send)
        body = await Request(scope, receive).body()
        text = f"{scope['method']} {scope['path']} {body.decode(errors='replace')}"
        if fault := next((one for one in faults if one["count"] and one["match"] in text), None):
            fault["count"] -= 1
            return await error_response(fault["status"], fault["reason"], fault["message"], "")(
                scope, receive, send
            )

        async def again():
            return {"type": "http.request", "body": body}

        return await inner(scope, again, send)

    return answer


def main():
    mend_translation()
    server = Server()

    async def control(request):
        order = await request.json()
        if order.get("reset"):
            for state in (log, faults, views, properties, descriptions):
                state.clear()
            server.reset()
            server.engine.reset()
        if "faults" in order:
            faults[:] = order["faults"]
        return JSONResponse(log)

    routes = [Route("/_test", control, methods=["POST"]), *server.routes()]
    listener = socket.create_server(("127.0.0.1", 0))
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    print(listener.getsockname()[1], flush=True)
    application = Starlette(routes=routes, middleware=[Middleware(with_faults)])
    uvicorn.Server(uvicorn.Config(application, log_level="warning", timeout_keep_alive=600)).run([listener])


if __name__ == "__main__":
    main()
