"""Computes which imports to add and remove, and where new ones belong. `passes.fix_imports` applies the result."""
