"""Recording to keyframes, the way back, and export."""
