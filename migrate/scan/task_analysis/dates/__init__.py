"""Finds the dates that a task reads from its context, from its run's database row and from the clock."""
