"""Make a shot loop. `laps` lets each of its `groups` settle, and `closing` joins the ends."""
