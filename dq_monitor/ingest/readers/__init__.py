"""Reads each file format as its declaration says, and guesses nothing. `formats.py` lists the readers."""
