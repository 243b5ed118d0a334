"""The `tumble` command."""
