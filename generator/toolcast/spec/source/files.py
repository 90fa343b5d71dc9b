"""Reading a user's file as text, within a size limit. Any failure is an InputError."""

import json
import re
from pathlib import Path

from .diagnostics import InputError

FILE_BYTES = 16 * 1024 * 1024


def read_text(path: Path, limit: int = FILE_BYTES) -> str:
    try:
        with path.open("rb") as file:
            return decode(file.read(limit + 1), str(path), limit)
    except OSError as error:
        if url := re.match(r"[\w+]{2,}:(?=/)", str(path)):  # the rest may hold a password
            message = "this is a URL, where a file was expected"
            raise InputError.of(f"{url[0]}//...", "unreadable", message) from None
        raise InputError.of(path, "unreadable", error.strerror or str(error)) from None


def decode(data: bytes, source: str, limit: int = FILE_BYTES) -> str:
    if len(data) > limit:
        raise InputError.of(source, "too-large", f"the file is over {limit >> 20} MiB")
    try:
        return data.decode(json.detect_encoding(data))
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        message = f"line {line} is not UTF-8"
        raise InputError.of(source, "encoding", message, "Save the file as UTF-8.") from None
