"""The world as scripts see it: add, remove, step, query, events."""
