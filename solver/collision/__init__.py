"""Broad phase, one kernel per kind of pair, sweeps and manifolds."""
