"""The deployment settings in dq.yml."""

from pathlib import Path
from typing import Annotated, Any, Literal
from zoneinfo import ZoneInfo

import yaml
from pydantic import BeforeValidator, Field, PlainValidator, PositiveInt, StringConstraints

from dq_monitor.common.errors import ConfigError
from dq_monitor.common.validation import Declared, Name, Names, Variable, as_list
from dq_monitor.project.settings.dataplex import Dataplex
from dq_monitor.project.settings.deadline import Deadline, read_deadline
from dq_monitor.project.settings.drive import Drive
from dq_monitor.project.settings.services import CloudMonitoring, Qlik

SETTINGS_FILE = "dq.yml"


class Route(Declared):
    """Where alerts go. Without domains and owners, all do."""

    # The variable that holds its Apprise URL.
    url_env: Variable
    domain: Names = ()
    owner: Names = ()

    @property
    def takes_all(self) -> bool:
        return not (self.domain or self.owner)


class Settings(Declared):
    time_zone: ZoneInfo = ZoneInfo("Europe/Berlin")
    country: Name | None = None
    alerts: Annotated[tuple[Route, ...], BeforeValidator(as_list)] = ()
    scorecard_due: Annotated[Deadline, PlainValidator(read_deadline)] = read_deadline("Monday 07:30")
    stage: str | None = None
    release: str | None = None
    max_failing_rows: PositiveInt = 1_000_000
    failing_rows_retention_days: Annotated[int, Field(gt=0, le=36_500, strict=True)] | None = None
    dm_schema: Annotated[str, StringConstraints(pattern=r"^\w+$")] = "DM"
    scanner: Literal["sql", "dataplex"] = "sql"
    dataplex: Dataplex = Dataplex()
    drive: Drive | None = None
    qlik: Qlik | None = None
    cloud_monitoring: CloudMonitoring | None = None


class _SettingsFile(Settings):
    targets: dict[str, Settings] | None = None


def read_settings(project_dir: Path, target: str) -> Settings:
    path = project_dir / SETTINGS_FILE
    if not path.exists():
        return Settings()
    written = _SettingsFile.read(read_yaml(path), SETTINGS_FILE)
    overrides = (written.targets or {}).get(target, Settings())
    return written.model_copy(update={key: getattr(overrides, key) for key in overrides.model_fields_set})


def read_yaml(path: Path) -> Any:
    try:
        return yaml.safe_load(path.read_bytes())
    except yaml.YAMLError as error:
        raise ConfigError(f"{path.name} is not valid YAML: {error}") from None
