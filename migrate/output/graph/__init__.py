"""Lineage graphs and task graphs, and their output formats."""
