"""Tumble's speed and accuracy beside other engines. Run `python -m benchmarks --help`."""
