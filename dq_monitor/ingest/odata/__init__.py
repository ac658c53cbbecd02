"""Reads an OData entity set from SuccessFactors or SAP Gateway, as text."""

from dq_monitor.ingest.odata.reader import read_entities

__all__ = ["read_entities"]
