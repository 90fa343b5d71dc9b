"""The mock, which answers with the spec's examples."""

import base64
from collections.abc import Mapping

from ..contract.media import Part
from ..handlers.content import BINARY, Link, Piece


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
