"""The Jinja environment, and the filters that escape a spec's text for Python and Markdown."""

import re
from functools import cache
from typing import Any

import jinja2

from ..spec.source.diagnostics import visible
from .python import constant, docstring, literal, signature, statement

_MARKUP = re.compile(
    r"[\\`*\[\]<>|&~$#]"
    r"|(?<![^\W_])_|_(?![^\W_])"  # an underscore, unless it is inside a word
    r"|:(?=//)|(?<=www)\."  # what would turn a bare URL into a link
)
_CODE = re.compile(r"(?<!`)`([^`]+)`(?!`)")


def render(template: str, **values: Any) -> str:
    return _environment().get_template(f"{template}.j2").render(values)


def markdown(text: object) -> str:
    """Text for one line or table cell, with nothing in it read as markup or a link."""
    line = visible(" ".join(str(text).split()))
    return _MARKUP.sub(r"\\\g<0>", line)


def markdown_cell(text: object) -> str:
    """Text for a table cell, in which what stands between single backticks is shown as code."""
    parts = _CODE.split(visible(" ".join(str(text).split())))
    return "".join(
        markdown_code(part) if index % 2 else _MARKUP.sub(r"\\\g<0>", part)
        for index, part in enumerate(parts)
    )


def markdown_paragraph(text: object) -> str:
    """Text that starts a line, where a dash or a number could start a list."""
    return re.sub(r"^(?:\d+(?=[.)])|(?=[-+=]))", r"\g<0>\\", markdown(text))


def markdown_code(text: object) -> str:
    """Text as a code span that is safe in a table cell, whatever backticks it holds."""
    line = visible(str(text)).replace("|", "\\|")
    fence = "`" * (1 + max(map(len, re.findall("`+", line)), default=0))
    pad = " " if "`" in line or not line else ""
    return f"{fence}{pad}{line}{pad}{fence}"


@cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__),
        undefined=jinja2.StrictUndefined,
        autoescape=jinja2.select_autoescape(["html.j2"]),
        keep_trailing_newline=True,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "py": literal,
        "doc": docstring,
        "md": markdown,
        "cell": markdown_cell,
        "paragraph": markdown_paragraph,
        "code": markdown_code,
        "visible": visible,
    }
    environment.globals |= {"constant": constant, "statement": statement, "signature": signature}
    return environment
