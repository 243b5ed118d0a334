"""Objects that are several bodies: one for each instance, or for each loose part."""
