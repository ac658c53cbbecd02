"""The dbt project that comes with the package."""

import json
import shutil
from functools import cache
from pathlib import Path

import yaml

from dq_monitor.warehouse import OWNERSHIP_LABEL

_PACKAGE = Path(__file__).resolve().parent.parent
# A wheel carries a copy. An editable install runs from the repository.
TEMPLATE_DIR = _PACKAGE / "template" if (_PACKAGE / "template").is_dir() else _PACKAGE.parent


@cache
def dm_table_names() -> tuple[str, ...]:
    models = (TEMPLATE_DIR / "models/dm").glob("*.sql")
    return tuple(sorted(path.stem for path in models if path.stem.startswith(("DIM_", "FACT_"))))


def write_dm_project(folder: Path, schema: str) -> None:
    """Writes the installed DM models as a dbt project of their own, so that upgrading dq upgrades them."""
    models, macros = TEMPLATE_DIR / "models/dm", TEMPLATE_DIR / "macros"
    shared_macros = (macros / f"dq/{name}.sql" for name in ("dialect", "locations", "mark"))
    # The models' tests and descriptions stay behind, since dbt would parse them and never use them.
    parts = {
        "models": [*models.glob("*.sql"), models / "_history.yml"],
        "macros": [*macros.glob("dm/*.sql"), *shared_macros, _PACKAGE / "project/dm_materializations.sql"],
    }
    for part, files in parts.items():
        shutil.rmtree(folder / part, ignore_errors=True)
        (folder / part).mkdir(parents=True)
        for file in files:
            shutil.copyfile(file, folder / part / file.name)
    settings = {
        "name": "dq_monitor_dm",
        "vars": {"dq_dm_schema": schema},
        "query-comment": {"comment": json.dumps(OWNERSHIP_LABEL), "job-label": True},
        "models": {"+labels": OWNERSHIP_LABEL},
    }
    (folder / "dbt_project.yml").write_text(yaml.safe_dump(settings), encoding="utf-8")
