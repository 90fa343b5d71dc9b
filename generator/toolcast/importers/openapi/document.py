"""Reads an OpenAPI document, and the files beside it that it refers to."""

import os
import posixpath
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from ...schema.documents import follow_pointer
from ...schema.values import JsonObject, cut, loads, mapping, text
from ...spec.source.diagnostics import InputError, url_label
from ...spec.source.document import Document, Node
from ...spec.source.files import decode, read_text
from .loose import UnsupportedError

DOCUMENT_BYTES = 64 * 1024 * 1024

# YAML may put a tag, an anchor or the sign of a block between a key and its value.
_NAMES_A_VERSION = re.compile(
    r"""(openapi|swagger|swaggerVersion)["']?\s*:\s*([!&|>]\S{0,40}\s+){0,3}["']?\d"""
)
_URL = re.compile(r"[A-Za-z][A-Za-z0-9+.-]*:|//")


class _LenientYaml(Document):
    def _bad_number(self, node: Node, problem: str) -> None:
        """Keep it as text. It is usually `.inf` as a bound, or a hash such as 12e45678."""


class ApiDocument:
    def __init__(self, written: str, source: str, path: Path | None = None) -> None:
        """Without `path`, the document came from a URL, and can refer only to itself."""
        self.source = source
        self.warnings: list[str] = []
        self._path = path
        self._files: dict[str, Any] = {"": self._parse(written, source)}

    @property
    def root(self) -> JsonObject:
        return mapping(self._files[""])

    def check_version(self) -> None:
        version = text(self.root.get("openapi", self.root.get("swagger")))
        if not re.match(r"(2|3|2\.0|3\.[01])(\.\d+\b.*)?$", version) or version[:3] > "3.1":
            message = f"its version is {cut(version)}" if version else "it names no version"
            hint = "toolcast reads Swagger 2.0, and OpenAPI 3.0 and 3.1."
            raise InputError.of(self.source, "not-openapi", message, hint)

    def absolute(self, reference: str, within: str) -> str:
        """Rewrite a `$ref` in the file `within` as the main file would write it."""
        if _URL.match(reference):
            return reference
        file, _, target = reference.partition("#")
        if file:
            within = posixpath.normpath(posixpath.join(posixpath.dirname(within), unquote(file)))
        is_main = self._path and within == self._path.name
        return f"{'' if is_main else within}#{unquote(target)}"

    def find(self, reference: str) -> Any:
        """What an absolute reference leads to."""
        file, _, target = reference.partition("#")
        if _URL.match(reference):
            raise UnsupportedError(f"{cut(reference)} is a URL, and none is ever fetched")
        if file not in self._files:
            self._files[file] = self._read(file)
        try:
            if target[:1] not in ("", "/"):
                raise LookupError(target)
            return follow_pointer(self._files[file], target)
        except LookupError:
            raise UnsupportedError(f"{cut(reference)} leads nowhere") from None

    def _read(self, file: str) -> Any:
        if self._path is None:
            raise UnsupportedError(f"{cut(file)} is another file; save both, and import from disk")
        folder, path = self._path.parent, self._path.parent / file
        if "\0" in file or not Path(os.path.realpath(path)).is_relative_to(folder.resolve()):
            raise UnsupportedError(f"{cut(file)} lies outside the document's folder")
        if not os.path.isfile(path):
            raise UnsupportedError(f"{cut(file)} is not a file beside the document")
        return self._parse(read_text(path, DOCUMENT_BYTES), str(path))

    def _parse(self, written: str, source: str) -> Any:
        try:
            return loads(written)
        except ValueError as error:
            not_json = str(error)
        try:
            document = _LenientYaml(written, source)
        except InputError:
            if not (source.lower().endswith(".json") and written.lstrip().startswith(("{", "/"))):
                raise
            hint = "The file must be whole, and cannot have comments."
            raise InputError.of(source, "bad-json", not_json, hint) from None
        self.warnings += [
            f"{problem.place}: {problem.message}, and the first is used"
            for problem in document.problems
            if problem.id == "duplicate-key"
        ]
        return document.root.value


def from_file(path: Path) -> ApiDocument | None:
    """Read a document. Return None if the file is something else, such as a tool list."""
    return _parse_if_openapi(read_text(path, DOCUMENT_BYTES), str(path), path)


def from_url(
    url: str, headers: Mapping[str, str], timeout: float, *, may_be_server: bool
) -> ApiDocument | None:
    """Fetch a document. Return None if the URL gives something else, or is an MCP server."""
    import httpx2  # imported here, so that other commands start sooner

    data, label = bytearray(), url_label(url)
    try:
        # A redirect could hand the user's headers to another host.
        with httpx2.stream(
            "GET", url, headers=dict(headers), timeout=timeout, follow_redirects=not headers
        ) as answer:
            is_stream = answer.headers.get("content-type", "").startswith("text/event-stream")
            if is_stream or (may_be_server and answer.status_code in (400, 405, 406)):
                return None
            if not answer.is_success:
                message = f"the server answered HTTP {answer.status_code}"
                hint = "Pass any token with --header." if answer.status_code in (401, 403) else ""
                raise InputError.of(label, "server-failed", message, hint)
            for chunk in answer.iter_bytes():
                data += chunk
                if len(data) > DOCUMENT_BYTES:
                    break
    except (httpx2.HTTPError, httpx2.InvalidURL, UnicodeError) as error:
        raise InputError.of(label, "server-failed", f"cannot reach the server: {error}") from None
    return _parse_if_openapi(decode(bytes(data), label, DOCUMENT_BYTES), label, None)


def _parse_if_openapi(written: str, source: str, path: Path | None) -> ApiDocument | None:
    if not _NAMES_A_VERSION.search(written):
        return None
    document = ApiDocument(written, source, path)
    if document.root.keys().isdisjoint(("openapi", "swagger", "swaggerVersion")):
        return None
    document.check_version()
    return document
