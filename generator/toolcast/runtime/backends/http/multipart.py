"""Writes a multipart body, in which each part has its media type and each file a name."""

from collections.abc import Iterator, Sequence
from functools import cache
from typing import TYPE_CHECKING, NamedTuple

from ...contract.media import bare_media_type, matches
from ...support.errors import InvalidArgumentError
from .request import BYTES, CONTROL, leaves_its_folder

if TYPE_CHECKING:
    from mimetypes import MimeTypes


class FormPart(NamedTuple):
    name: str
    content: bytes
    media_type: str | None = None
    filename: str | None = None


def encode(parts: Sequence[FormPart]) -> tuple[bytes, str]:
    """The body, and its media type."""
    import httpx2

    if not parts:  # httpx2 would send no multipart body at all
        return b"--empty--\r\n", "multipart/form-data; boundary=empty"
    files = [(part.name, (part.filename, part.content, part.media_type)) for part in parts]
    built = httpx2.Request("POST", "/", files=files)
    return built.read(), built.headers["content-type"]


def file_parts(
    field: str, files: Sequence[bytes], declared: str, names: Sequence[str] | None
) -> Iterator[FormPart]:
    """The parts for one field's files. `declared` may be several types, or one such as image/*."""
    if names is None:
        ending = _known().guess_extension(bare_media_type(_media_type(declared, ""))) or ".bin"
        numbers = [f"-{n + 1}" for n in range(len(files))] if len(files) > 1 else [""] * len(files)
        names = [f"{field.removesuffix('[]')}{number}{ending}" for number in numbers]
    elif len(names) != len(files):
        raise InvalidArgumentError(f"Give one name for each file of {field}.")
    elif any(CONTROL.search(name) or leaves_its_folder(name) for name in names):
        raise InvalidArgumentError(f"A file of {field} needs a plain name, such as report.pdf.")
    for name, content in zip(names, files, strict=True):
        yield FormPart(field, content, _media_type(declared, name), name)


def _media_type(declared: str, filename: str) -> str:
    """The declared type or, where that leaves a choice, the one that the file's name shows."""
    allowed = [each.strip() for each in declared.split(",")]
    if len(allowed) == 1 and "*" not in declared and declared != BYTES:
        return declared
    guessed, compression = _known().guess_type(f"./{filename}")
    is_any = bool({BYTES, "*/*"}.intersection(allowed))
    return (
        guessed if guessed and not compression and (is_any or matches(guessed, allowed)) else BYTES
    )


@cache
def _known() -> "MimeTypes":
    """Python's own table, which unlike the system's is the same on every machine."""
    from mimetypes import MimeTypes

    return MimeTypes()
