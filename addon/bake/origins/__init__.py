"""Carry bakes, starts and hand-set colliders over Set Origin, Apply and changes of parent."""
