"""What objects collide as in a 2D scene. Points in the plane are complex numbers."""
