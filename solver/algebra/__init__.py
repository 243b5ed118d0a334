"""Values and sparse solves for kernels, and arrays for set-up, whose batch axis comes last."""
