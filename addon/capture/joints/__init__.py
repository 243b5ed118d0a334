"""Empties to joints."""
