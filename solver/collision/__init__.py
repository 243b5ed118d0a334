"""Proxies and their pairs: the broad phase, the narrow phase, manifolds and queries."""
