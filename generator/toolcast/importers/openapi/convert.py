"""Converts an excerpt to a spec, with one tool for each operation that can be imported."""

import re
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field
from typing import Any

from ...rules.vocabulary import changing_verb
from ...runtime.app.toolsets import ALL, DEFAULT
from ...schema.values import (
    JsonObject,
    dumps,
    listed,
    mapping,
    members_of,
    text,
    without_empty,
)
from ...spec import InputError, parse_spec
from ...spec.backends.http.reads import is_read
from ...spec.references import literally
from ...spec.words import READING, claim, snake
from ..type_uses import used_types
from ..yaml_text import dump
from .answers import Answers, verdicts_of
from .excerpt import Excerpt
from .loose import UnsupportedError, texts
from .names import identifier, tool_key
from .operation import Operation
from .outputs import Outputs
from .prose import first_sentence, plain, sentences
from .schema_reader import Schemas
from .secrets import Secrets
from .server import server_section
from .tool import tool_of
from .types import Types
from .upstreams import Upstreams

_NOT_IN_YAML = re.compile(r"[\x7f-\x9f\u2028\u2029\ufffe\uffff]")
"""JSON may hold these as they are, but YAML refuses them or takes them for a line's end."""
_HEADER = """\
# Imported from an OpenAPI document, and now yours to edit. `toolcast lint` shows what to improve.
# `toolcast import --update` brings in a newer document, and keeps your edits.
"""


@dataclass
class Conversion:
    spec: JsonObject
    skipped: dict[str, str] = field(default_factory=dict)
    """Why each operation that has no tool was skipped, by its method and path."""
    notes: list[str] = field(default_factory=list)
    """Warnings for the user."""

    @property
    def text(self) -> str:
        return _HEADER + dump(self.spec)


def convert(
    excerpt: Excerpt,
    requests: Sequence[str],
    name: str,
    tags: Collection[str],
    step: Callable[[], None],
) -> Conversion:
    """Convert the operations with these requests, and call `step` after each.

    `name` is the server's. An operation's toolset comes from its first tag that is among `tags`, or
    else from its first tag.
    """
    schemas, types, keys = Schemas(excerpt), Types(), set[str]()
    verdicts = verdicts_of((Operation(excerpt, each) for each in requests), Outputs(schemas))
    answers = Answers(Secrets(schemas), verdicts)
    upstreams = Upstreams(excerpt, requests, answers.failed)
    head = {"format": 1, "server": server_section(excerpt, name)}
    credentials = upstreams.credentials
    conversion, toolsets = Conversion(head, notes=credentials.notes), _Toolsets(excerpt, tags)
    tools: JsonObject = {}
    for request in requests:
        operation = Operation(excerpt, request)
        key = tool_key(name, _operation_name(operation), request, keys)
        try:
            if upstreams.gives_tokens(request):
                raise UnsupportedError("it gives tokens, for which a model would need credentials")
            toolset = toolsets.of(operation)
            tool = tool_of(toolset, operation, schemas, credentials, answers)
            if other := upstreams.name_of(request):
                tool["http"] = {"upstream": other, **tool["http"]}
            declared = types.declare(tool)
            _check_loads(_spec(head, upstreams, toolsets, types, {key: declared}))
            tools[key] = declared
            # What an output leaves out on purpose is no cause for a warning.
            doubts = (notes for about, notes in tool.comments.items() if about != "output")
            conversion.notes += [f"{key}: {note}" for notes in doubts for note in notes]
        except UnsupportedError as error:
            conversion.skipped[request] = str(error)
        except RecursionError:
            conversion.skipped[request] = "its schemas nest too deeply"
        step()
    conversion.spec = _spec(head, upstreams, toolsets, types, tools)
    _escape_keys(conversion.spec, tools.keys())
    return conversion


def _operation_name(operation: Operation) -> str:
    """The operation's ID. A GET such as `uploads_list` gains `get`, to show that it reads."""
    name = text(operation.written.get("operationId"))
    # FastAPI ends each ID with the path and the method, as in `get_item_items__id__get`.
    path = operation.request.partition(" ")[2]
    name = name.removesuffix(re.sub(r"\W", "_", f"{path}_{operation.method.lower()}")) or name
    may_mislead = READING.intersection(snake(name).split("_")) and changing_verb(snake(name))
    return f"get {name}" if may_mislead and is_read(operation.request, operation.written) else name


def _spec(
    head: JsonObject, upstreams: Upstreams, toolsets: "_Toolsets", types: Types, tools: JsonObject
) -> JsonObject:
    """A spec of these tools, with only the upstreams, toolsets and types that they use."""
    groups = {tool.get("toolset") for tool in tools.values()}
    used = used_types({"tools": tools}, types.declared)
    sections = {
        "toolsets": {name: each for name, each in toolsets.declared.items() if name in groups},
        "types": {name: types.declared[name] for name in sorted(used)},
        "tools": tools,
    }
    return head | upstreams.sections(tools) | without_empty(sections)


def _check_loads(spec: JsonObject) -> None:
    """Load a spec of one tool, so that a tool which would not load is skipped by itself."""
    try:
        parse_spec(_NOT_IN_YAML.sub(lambda found: f"\\u{ord(found[0]):04x}", dumps(spec).decode()))
    except InputError as error:
        raise UnsupportedError(error.diagnostics[0].message) from None


def _escape_keys(value: Any, keys: Collection[str]) -> None:
    """Escape each `{key}` in a description, which a spec would replace with a tool's name."""

    def escaped(found: re.Match[str]) -> str:
        return literally(found[0]) if found[1] in keys else found[0]

    for name, member in members_of(value).items():
        if isinstance(member, dict | list):
            _escape_keys(member, keys)
        elif name == "description" and isinstance(member, str):
            value[name] = re.sub(r"[{$]?\{(\w+)\}\}?", escaped, member)


class _Toolsets:
    """Makes a toolset for each tag, when an operation first needs it."""

    def __init__(self, excerpt: Excerpt, preferred: Collection[str]) -> None:
        self.declared: JsonObject = {}
        self._preferred = preferred
        self._names: dict[str, str] = {}
        self._taken = {ALL, DEFAULT}
        tags = map(mapping, listed(excerpt.root.get("tags")))
        self._about = {text(tag.get("name")): tag.get("description") for tag in tags}

    def of(self, operation: Operation) -> str | None:
        tags = texts(operation.written.get("tags"))
        if not tags:
            return None
        tag = next((tag for tag in tags if tag in self._preferred), tags[0])
        if tag not in self._names:
            name = identifier(tag, "group")
            name = f"{name}_tools" if name in (ALL, DEFAULT) else name
            name = self._names[tag] = claim(name, self._taken, "_")
            usual = f"The API's {plain(tag, 60)} operations"
            about = first_sentence(self._about.get(tag), 120) or usual
            self.declared[name] = {"description": sentences(about)}
        return self._names[tag]
