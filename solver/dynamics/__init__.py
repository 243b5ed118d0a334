"""Body arrays, islands and sleep, the constraint solvers and the step."""
