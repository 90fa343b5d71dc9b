"""One running server: its options, its settings, and the catalogue of what it serves."""
