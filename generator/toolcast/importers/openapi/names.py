"""Names for a spec, made from a document's."""

import re
import unicodedata

from ...runtime.upstream.request import PLACEHOLDER
from ...spec.words import claim, words

_NAME_CHARS = 59  # for a server's name and a tool's together; Cursor hides a tool with more
_NAMESPACE_CHARS = 14
_LEAST_KEY_CHARS = 16
_FILLER = {"a", "an", "the", "for", "of", "to", "in", "on", "from", "with", "using", "api"}
_GENERIC = {"swagger", "openapi", "rest", "http", "amazon", "aws"}
_SIGNS = {"<": "_lt", ">": "_gt", "=": "_eq", "!": "_not"}


def snake(name: str) -> str:
    plain = unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode()
    return "_".join(words(re.sub(r"(?<=[A-Z]{2})s(?![a-z])", "S", plain))).lower()  # as in IDs


def identifier(name: str, otherwise: str, most: int = 56) -> str:
    """snake_case that starts with a letter."""
    made = snake(name)
    return (made if made[:1].isalpha() else f"{otherwise}_{made}")[:most].strip("_")


def input_name(name: str) -> str:
    """The API's own name, as far as every model's API takes it."""
    spelt = "".join(_SIGNS.get(char, char) for char in name)
    if re.fullmatch(r"[A-Za-z0-9_.-]{1,64}", spelt):
        return spelt
    return "_".join(re.findall(r"[A-Za-z0-9_.-]+", spelt))[:56] or "value"


def namespace_of(server: str) -> str:
    return _shortened(snake(server).split("_"), _NAMESPACE_CHARS, keep_last=False)


def default_server_name(title: str) -> str:
    """One word, since each of its letters is taken twice from the room for a tool's key."""
    parts = snake(re.sub(r"(?<=\w)[A-Z]", lambda found: found[0].lower(), title)).split("_")
    return next((part for part in parts if part not in _FILLER | _GENERIC and part), "api")[
        :_NAMESPACE_CHARS
    ]


def tool_key(server: str, id: str, request: str, taken: set[str]) -> str:
    """From the operation's ID or, if that is missing or taken, from its method and path."""
    namespace = namespace_of(server)
    room = max(_NAME_CHARS - len(f"{server}{namespace}_"), _LEAST_KEY_CHARS)
    by_request = PLACEHOLDER.sub(r" by \2 ", request)
    names = [re.sub(f"^({namespace}_)+", "", snake(name)) for name in (id, by_request)]
    keys = [_shortened(name.split("_"), room) for name in names if name]
    # An ID that is only too long says more than the path does, so it is numbered.
    if keys[0] in taken and keys[-1] not in taken and len(names[0]) <= room:
        return claim(keys[-1], taken)
    if keys[0] in taken:
        return claim(_shortened(keys[0].split("_"), room - 4), taken, "_")
    return claim(keys[0], taken)


def _shortened(parts: list[str], room: int, *, keep_last: bool = True) -> str:
    """The verb and the thing that it acts on are usually at the two ends, so those go last."""
    if len("_".join(parts)) > room:
        parts = (
            list(dict.fromkeys(part for part in parts[:100] if part not in _FILLER)) or parts[:1]
        )
    while len("_".join(parts)) > room and len(parts) > 1 + keep_last:
        del parts[len(parts) // 2 if keep_last else -1]
    return "_".join(parts)[:room].rstrip("_")
