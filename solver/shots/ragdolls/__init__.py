"""Check a shot's rigs, and lay them out for playing."""
