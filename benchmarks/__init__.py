"""Benchmarks. `python -m benchmarks --help` lists them; docs/benchmarks.md gives the method."""
