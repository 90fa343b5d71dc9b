"""Makes the names of a spec's server, tools, inputs and types from the names in a document."""

import re

from ...runtime.backends.http.request import PLACEHOLDER
from ...spec.words import claim, snake

_NAME_CHARS = 59  # for a server's name and a tool's together; Cursor hides a tool with more
_NAMESPACE_CHARS = 14
_IDENTIFIER_CHARS = 56  # this leaves room for a prefix or a number
_MIN_KEY_CHARS = 16
_FILLER = {"a", "an", "the", "for", "of", "to", "in", "on", "from", "with", "using", "api"}
_GENERIC = {"swagger", "openapi", "rest", "http", "amazon", "aws"}
_SIGNS = {"<": "_lt", ">": "_gt", "=": "_eq", "!": "_not"}


def identifier(name: str, prefix: str) -> str:
    """The name in snake_case. If that does not start with a letter, `prefix` goes before it."""
    result = snake(name)
    if not result[:1].isalpha():
        result = f"{prefix}_{result}"
    return result[:_IDENTIFIER_CHARS].strip("_")


def input_name(name: str) -> str:
    """The API's own name, changed only if some model's API would refuse it."""
    spelt = "".join(_SIGNS.get(char, char) for char in name)
    if re.fullmatch(r"[A-Za-z0-9_.-]{1,64}", spelt):
        return spelt
    return "_".join(re.findall(r"[A-Za-z0-9_.-]+", spelt))[:_IDENTIFIER_CHARS] or "value"


def namespace_of(server: str) -> str:
    return _shortened(snake(server).split("_"), _NAMESPACE_CHARS, keep_last=False)


def default_server_name(title: str) -> str:
    """The first word of the API's title that is not generic.

    It is kept short because hosts count it twice in a tool's name: as server and as namespace.
    """
    title = re.sub(r"(?<=\w)[A-Z]", lambda found: found[0].lower(), title)  # `GitHub` is one word
    for word in snake(title).split("_"):
        if word and word not in _FILLER | _GENERIC:
            return word[:_NAMESPACE_CHARS]
    return "api"


def tool_key(server: str, id: str, request: str, taken: set[str]) -> str:
    """A free key, from the operation's ID or, if that is missing or taken, from its request."""
    namespace = namespace_of(server)
    room = max(_NAME_CHARS - len(f"{server}{namespace}_"), _MIN_KEY_CHARS)
    by_request = PLACEHOLDER.sub(r" by \2 ", request)
    names = [re.sub(f"^({namespace}_)+", "", snake(name)) for name in (id, by_request)]
    keys = [_shortened(name.split("_"), room) for name in names if name]
    # If an ID clashes only because it was shortened, it still says more than the path. Number it.
    if keys[0] in taken and keys[-1] not in taken and len(names[0]) <= room:
        return claim(keys[-1], taken)
    if keys[0] in taken:
        return claim(_shortened(keys[0].split("_"), room - 4), taken, "_")
    return claim(keys[0], taken)


def _shortened(parts: list[str], room: int, *, keep_last: bool = True) -> str:
    """Join words with underscores, and drop words until they fit in `room` characters.

    Filler and repeats go first. With `keep_last`, the middle words go next, since the verb and its
    object are usually at the two ends.
    """
    if len("_".join(parts)) > room:
        telling = dict.fromkeys(part for part in parts[:100] if part not in _FILLER)
        parts = list(telling) or parts[:1]
    fewest = 2 if keep_last else 1
    while len("_".join(parts)) > room and len(parts) > fewest:
        del parts[len(parts) // 2 if keep_last else -1]
    return "_".join(parts)[:room].rstrip("_")
