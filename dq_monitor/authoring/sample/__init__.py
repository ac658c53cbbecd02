"""Generates the sample's SAP extracts: clean tables, into which a twelve-week story plants defects.

specs/<domain>.yml declares each table's columns and defects, and <domain>.py adds its rows.
"""

from dq_monitor.authoring.sample.generator import write_week
from dq_monitor.authoring.sample.tables import STORY_WEEKS

__all__ = ["STORY_WEEKS", "write_week"]
