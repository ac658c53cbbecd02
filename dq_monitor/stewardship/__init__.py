"""What data owners act on: alerts, work lists and waivers."""
