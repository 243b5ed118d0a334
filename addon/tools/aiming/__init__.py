"""Find the throw that brings a body to its target, and store it in the body's settings."""
