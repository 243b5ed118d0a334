"""Batched vectors, rotations, grouping and sparse solves. The batch axis comes last."""
