"""Writes the files of a new project, or of a new table in one."""
