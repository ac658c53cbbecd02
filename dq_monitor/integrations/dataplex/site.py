"""Where a target's scans and their results lie, and how its scans are known from others'."""

import hashlib
import re
from dataclasses import dataclass
from typing import Self

from dq_monitor.project import Project
from dq_monitor.warehouse import MARK, Relation

# A removed scan has no labels left, so its rows in the results table are known by its id.
OWN_SCAN_ID = r"^dqm-.*-[0-9a-f]{10}$"
# Dataplex has no multi-regions.
_REGIONS = {"eu": "europe-west1", "us": "us-central1"}


@dataclass(frozen=True)
class Site:
    project: str
    region: str
    results: Relation
    # Targets that share a project leave each other's scans alone.
    owner: str

    @classmethod
    def of(cls, project: Project) -> Self:
        settings, target = project.settings.dataplex, project.target
        location = str(target.connection.get("location") or "us").lower()
        database, schema, name = [target.database, *settings.results_table.split(".")][-3:]
        return cls(
            settings.project or target.database,
            settings.region or _REGIONS.get(location, location),
            Relation(database, schema, name),
            f"{slug(target.name, 40)}-{digest(target.database, target.name)}",
        )

    @property
    def parent(self) -> str:
        return f"projects/{self.project}/locations/{self.region}"

    @property
    def labels(self) -> dict[str, str]:
        return {**MARK, "dq_target": self.owner}

    def scan_id(self, relation: Relation, *particulars: object) -> str:
        """A scan's source cannot be changed, so another one makes another scan."""
        return f"dqm-{slug(relation.name, 48)}-{digest(self.owner, resource_of(relation), *particulars)}"


def resource_of(table: Relation) -> str:
    return f"//bigquery.googleapis.com/projects/{table.database}/datasets/{table.schema}/tables/{table.name}"


def slug(name: str, length: int) -> str:
    """Letters, digits and hyphens, from a letter to a letter or digit."""
    words = "-".join(re.findall(r"[a-z0-9]+", name.lower()))
    return (words if words[:1].isalpha() else f"x-{words}")[:length].rstrip("-")


def digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:10]
