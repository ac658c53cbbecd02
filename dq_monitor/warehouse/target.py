"""A target of a dbt profile, and what its engine can do. Nothing here connects to the warehouse."""

from collections.abc import Mapping
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any, ClassVar, Self
from zoneinfo import ZoneInfo

from dq_monitor.common.errors import ConfigError
from dq_monitor.warehouse.dialect import Dialect, Relation

if TYPE_CHECKING:
    from google.auth.credentials import Credentials

    from dq_monitor.warehouse.base import Warehouse

# Each engine's subclass of Target, by its `type` in profiles.yml.
ENGINES = {
    "duckdb": "dq_monitor.warehouse.duckdb:DuckDbTarget",
    "bigquery": "dq_monitor.warehouse.bigquery.target:BigQueryTarget",
    "spark": "dq_monitor.warehouse.spark.target:SparkTarget",
}
_ANY_OTHER = "dq_monitor.warehouse.adapter.warehouse:AdapterTarget"
NO_GOOGLE_CLIENTS = (
    "A target on BigQuery, and Google's other services, need clients that are missing. Run "
    "`pip install 'PATH_TO_DQ[gcp]'`, or choose another --target."
)
_GOOGLE_SCOPES = [f"https://www.googleapis.com/auth/{name}" for name in ("cloud-platform", "drive")]


def target_class(engine: str) -> type["Target"]:
    """Returns the class that states an engine's abilities. Any other adapter can only be read."""
    found: type[Target] = resolve_name(ENGINES.get(engine, _ANY_OTHER))
    return found


@cache
def reserved_words() -> set[str]:
    """Returns the words, in lower case, that some engine does not take as a name without quotes."""
    return {word for engine in ENGINES for word in target_class(engine).dialect.reserved_words()}


@dataclass(frozen=True)
class Target:
    """One output of a dbt profile. Creating one gives its engine's subclass, as `pathlib.Path` does."""

    name: str
    # The profile's `type`. Ask for an ability below, and never compare this with a name.
    engine: str
    database: str
    # The output's settings, which may hold secrets.
    connection: Mapping[str, Any] = field(repr=False)
    # The var dq_schema_prefix, by which `dq doctor --live` keeps out of the schemas that have fixed names.
    schema_prefix: str = ""

    # The engine's name in messages.
    title: ClassVar[str]
    dialect: ClassVar[Dialect]
    supports_dataplex: ClassVar[bool] = False
    # Whether dq creates nothing here, not even a scratch table, so that only `dq check` works.
    is_only_read: ClassVar[bool] = False
    # Whether `database` names a Google Cloud project.
    is_on_google_cloud: ClassVar[bool] = False
    # Whether the ownership label is the table's comment, which dbt's `persist_docs` replaces.
    stores_label_in_comment: ClassVar[bool] = False
    # Whether one process that opens the database, even to read, keeps a run out of it.
    is_single_process: ClassVar[bool] = False
    # Whether an account may lack the right to create tables in a schema. If so, `dq doctor` tries each.
    grants_rights_by_schema: ClassVar[bool] = False
    # Where scratch tables go, on an engine that has no temporary ones.
    scratch_schema: ClassVar[str] = ""
    # Whether it has `merge`. If not, a table is written anew.
    changes_rows_in_place: ClassVar[bool] = True
    # Whether a scratch table can outlast its run: by time travel, or after a kill.
    keeps_dropped_tables: ClassVar[bool] = False
    # Whether a cast or a division that fails gives NULL under dbt, whose test would then pass the row.
    dbt_hides_errors: ClassVar[bool] = False
    # The list price of reading data, and the least that one query is billed for.
    dollars_per_tib: ClassVar[float] = 0
    least_billed_bytes: ClassVar[int] = 0

    def __new__(cls, name: str = "", engine: str = "", *_: object, **__: object) -> Self:
        """Chooses the engine's subclass. `copy` and `pickle` pass no arguments."""
        return object.__new__(target_class(engine) if cls is Target else cls)  # type: ignore[return-value]

    def own_relation(self, schema: str, name: str) -> Relation:
        """Returns where a table lies in one of dq's own schemas, such as DQ_HISTORY."""
        return Relation(self.database, self.schema_prefix + schema, name)

    def resolved(self, project_dir: Path) -> Self:
        """Returns the target with the engine's defaults filled in, and with absolute paths."""
        return self

    def open(self, time_zone: ZoneInfo, *, read_only: bool = False) -> "Warehouse":
        """Returns the warehouse, which takes an instant's date in that time zone."""
        raise NotImplementedError

    def refuse_if_only_read(self) -> None:
        if self.is_only_read:
            known = ", ".join(target_class(engine).title for engine in ENGINES)
            raise ConfigError(
                f"Target '{self.name}' is on {self.engine}, where only `dq check`, `dq coverage` and "
                f"`dq disclosures` read data. This command runs on {known}. Choose another with --target."
            )

    def written_time_zone(self) -> str | None:
        """Returns the time zone that the profile sets, if it sets one."""
        return None

    def session_time_zone(self) -> ZoneInfo:
        """Returns the time zone in which dbt's own queries run."""
        return ZoneInfo("UTC")

    def google_credentials(self, endpoint: str | None = None) -> "Credentials":
        """Signs in to Google. Call it before importing a client, since it reports a missing one."""
        try:
            from google.auth.credentials import AnonymousCredentials

            # A token never travels in the clear.
            if endpoint and not endpoint.startswith("https://"):
                return AnonymousCredentials()  # type: ignore[no-untyped-call]
            return self._google_login()
        except ImportError:
            raise ConfigError(NO_GOOGLE_CLIENTS) from None
        except Exception as error:  # Each method of login has errors of its own, which may quote a key.
            raise ConfigError(
                f"Cannot sign in to Google for target '{self.name}' ({type(error).__name__}). Run "
                "`gcloud auth application-default login`, or correct the target's method in profiles.yml."
            ) from None

    def _google_login(self) -> "Credentials":
        """Returns the machine's default login, for an engine whose profile holds none."""
        import google.auth

        return google.auth.default(_GOOGLE_SCOPES)[0]

    def shared_with_dbt(self, credentials: Any, time_zone: ZoneInfo) -> AbstractContextManager[None]:
        """Within the block, dbt works in that zone, and the warehouse sees what dbt's hooks set up."""
        return nullcontext()

    def close_dbt_connections(self) -> None:
        """Closes whatever a dbt command has left open that would be in the warehouse's way."""

    def raise_if_locked(self, dbt_error: str) -> None:
        """Raises a TransientFault if dbt's error says that another program holds the database."""
