"""Times whole processes. See docs/benchmarks.md."""
