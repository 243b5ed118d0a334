"""What objects collide as."""
