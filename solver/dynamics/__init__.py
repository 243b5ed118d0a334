"""The state of a world, and the stages of a step: contacts, islands, rows, solvers and sleep."""
