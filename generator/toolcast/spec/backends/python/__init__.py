"""A handler: the back end of a tool that has the key of no other."""

from ...traits import Backend


class Handler(Backend):
    has_handler = True
