"""Telling the rows of another system's list apart, and paging through one that comes whole."""
