"""Ropes and chains: links, and the joints between them."""
