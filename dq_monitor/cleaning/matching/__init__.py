"""Matches values to a lookup list, and leaves the doubtful ones for review. It needs no warehouse."""

from dq_monitor.cleaning.matching.countries import country_matcher
from dq_monitor.cleaning.matching.matcher import Match, Matcher

__all__ = ["Match", "Matcher", "country_matcher"]
