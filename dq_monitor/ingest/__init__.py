"""Loads files and OData feeds into their source tables.

A reader (`readers/`, `odata/`) fills a `RawTable` with text. A `StagedTable` casts that to the declared
types, and the `TableLoader` checks the result before it replaces the source table.
"""
