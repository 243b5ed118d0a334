"""Capsules that walk: kinematic ones that are swept, and dynamic ones that float."""
