"""The same shot many times over, each time a little different."""
