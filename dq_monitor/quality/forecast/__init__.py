"""Learns what is normal for a series, one point at a time, in plain Python. Start at `incidents.py`."""
