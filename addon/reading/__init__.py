"""What an object shows: its faces and instances, and in 2D its pictures, wires and strokes."""
