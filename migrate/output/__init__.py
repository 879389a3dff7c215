"""Formats plans, findings and file changes for the terminal, for reports and for other programs."""
