"""Alerts about rules and runs. `decisions` says what becomes of one, and `delivery` who hears of it."""
