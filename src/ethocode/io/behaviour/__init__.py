"""Traces of behaviour, and the times of events."""
