"""Steps on the printed result: restoring the bytes that LibCST alters, and wrapping long lines."""
