"""Waivers: failing rows that their owner has accepted for now."""
