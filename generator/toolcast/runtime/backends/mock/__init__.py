"""`--mock`: answers with a tool's first example result, in place of its handler or Action."""

import base64
from collections.abc import Mapping

from ...contract.media import Part
from ...handlers.content import BINARY, Link, Piece, Result
from ...handlers.invocation import Invocation
from ...handlers.page import Page
from ...support.errors import UnimplementedError
from ..backend import Backend


class Mock(Backend):
    takes_any_cursor = True  # since an example may hold one

    async def run(self, call: Invocation) -> object:
        tool = call.tool
        example = next((e for e in tool.examples if e.result is not None or e.content), None)
        if example is None:
            message = f"This is a mock server, and the {tool.kind} has no example result."
            raise UnimplementedError(message)
        if tool.paginate:  # the example is the one page, whatever the limit
            page = dict(example.result)
            if call.arguments.get("cursor"):  # or the example's own would lead here without end
                page.pop("next_cursor", None)
            return Page(page)
        if not example.content:
            return example.result
        pieces = from_example(tool.content, example.content)
        if tool.output:
            return Result(example.result, *pieces)
        return pieces[0] if tool.kind == "resource" else pieces


BACKEND = Mock


def from_example(declared: Mapping[str, Part], content: Mapping[str, str]) -> list[Piece]:
    """The pieces that an example's `content` stands for. Raises ValueError for bad base64."""
    pieces: list[Piece] = []
    for kind, text in content.items():
        if kind in BINARY:
            mime = declared.get(kind, Part()).mimes(kind)[0]
            mime = mime.replace("*/*", "application/*").replace("*", "octet-stream")
            data = base64.b64decode("".join(text.split()), validate=True)
            pieces.append(BINARY[kind](data, mime))
        else:
            pieces.append(Link(text, text) if kind == "link" else text)
    return pieces
