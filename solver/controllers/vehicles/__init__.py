"""Vehicles in each tick: drivers, steering, engines, brakes and a rider's balance."""
