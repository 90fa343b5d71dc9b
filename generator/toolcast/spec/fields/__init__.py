"""A spec's fields as JSON Schema. `building.py` is where to start reading."""
