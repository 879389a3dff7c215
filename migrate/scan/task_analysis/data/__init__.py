"""Finds the tables and paths that a task reads and writes."""
