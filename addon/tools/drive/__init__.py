"""Drive a vehicle from the keyboard, and leave its controls as keys."""
