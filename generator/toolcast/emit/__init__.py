"""Turning the model into files: a generated package, a new project, or an audit's report.

Files are rendered in memory, as `{path: text}`. `views.py` decides what a package holds, the
templates print it, and `tree.py` compares the result with the disk and writes it.
"""
