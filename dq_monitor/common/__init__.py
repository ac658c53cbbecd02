"""Errors, whole-file writes, checked YAML, text decoding and retries, which every package may use."""
