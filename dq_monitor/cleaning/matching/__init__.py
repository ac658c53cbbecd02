"""Matches values to a lookup list, and leaves the doubtful ones for review. It needs no warehouse."""
