"""A handler: the back end of a tool that has the key of no other."""

from ...traits import BackendTrait


class Handler(BackendTrait):
    has_handler = True
