"""Objects that walk: their capsules, their directions and their ragdolls."""
