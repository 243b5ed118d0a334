"""Drop objects into place for set dressing."""
