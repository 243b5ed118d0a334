"""Cars, trucks, trailers and motorcycles, whose wheels are bodies like any other."""
