"""Answers that the spec itself holds: a resource's `file`, or a prompt's `messages`."""

from ...contract.prompts import Prompt
from ...contract.resources import Resource
from ...handlers.content import Message
from ...handlers.invocation import Invocation
from ...support.templates import fill
from ..backend import Backend


class Fixed(Backend):
    async def run(self, call: Invocation) -> object:
        tool = call.tool
        if isinstance(tool, Resource):
            return tool.data
        assert isinstance(tool, Prompt)
        return [Message(each.role, fill(str(each.content), call.values)) for each in tool.messages]


BACKEND = Fixed
