"""Alerts about rules and runs. `decisions` says when one opens or closes, and `delivery` who hears of it."""
