"""The one launcher of background processes, and the scripts that run in them."""
