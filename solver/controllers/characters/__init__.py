"""Characters in each tick: kinematic ones that are swept, and dynamic ones that float."""
