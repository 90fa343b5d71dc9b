"""A spec's files as YAML that remembers its places, and the problems found in them."""
