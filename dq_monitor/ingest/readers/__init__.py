"""Reads each file format as its declaration says, and guesses nothing. `formats.py` lists the readers."""

from dq_monitor.ingest.readers.formats import read_file  # noqa: F401 MOVED
from dq_monitor.ingest.source_files import translated_file_errors  # noqa: F401 MOVED
