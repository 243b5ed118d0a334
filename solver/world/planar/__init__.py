"""The 2D world: records and handles with two coordinates, on a world that lies in a plane."""
