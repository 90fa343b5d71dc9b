"""Walks an API's list for a paged tool. `walk.py` is where to start reading."""
