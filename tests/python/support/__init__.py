"""Fakes of outside services, and helpers that the tests share."""
