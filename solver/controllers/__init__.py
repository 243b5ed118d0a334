"""What acts before a tick, as kernels: keys, fields, muscles, drivers, walkers and glue."""
