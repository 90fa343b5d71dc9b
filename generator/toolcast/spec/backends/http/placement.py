"""Deciding where in the HTTP request each input of a tool with `http` goes.

Every input must have exactly one place, and no two values may have the same one.
"""

import re
from collections.abc import Iterable, Iterator
from typing import Any

from ....runtime.backends.http.api import Api
from ....runtime.backends.http.operation import Target
from ....runtime.backends.http.request import PLACEHOLDER, READS, SEPARATORS
from ....runtime.backends.settings import SETTING
from ....runtime.contract.names import KEY_FIELD
from ....schema.values import JsonObject, KeyPath, as_text
from ...fields.built import Built, Located
from ...references import SpecContext, may_be_absent
from ...source.diagnostics import did_you_mean
from .texts import HEADER_NAME, check_header

NULLS = "nulls"
FILENAME = "filename."
_TO_HINT = (
    "Write query.NAME, header.NAME, cookie.NAME, body.a.b or body. "
    "For the path, put {NAME} in `request`."
)


def usual_part(method: str) -> str:
    """The part of a request that takes an input with no `to`."""
    return "query" if method in (*READS, "DELETE") else "body"


class Placement:
    """The places in one request, such as `query.page` or `body.user.name`, and who has each."""

    def __init__(self, method: str, api: Api | None, context: SpecContext) -> None:
        self._api = api
        self._method = method
        self._context = context
        self._report = context.document.report
        self._usual = usual_part(method)
        self._owners: dict[tuple[str, ...], str] = {}
        """Each place that is taken, with what goes there, as a message would name it."""
        self.asides: dict[str, Located] = {}
        """The `to` of each input that is not sent itself, but says how others are."""
        if api:
            self._owners = {("query", name): "upstream.query" for name in api.query}

    @property
    def uses_body(self) -> bool:
        return any(place[0] == "body" for place in self._owners)

    def claim_fixed(self, fixed: JsonObject, inputs: Iterable[str], at: KeyPath) -> None:
        """Claim the places of `http.fixed`. This must come before any other claim."""
        if self._api and self._api.auth:
            self._owners["header", self._api.auth.header.lower()] = "the token of `auth`"
        for name, value in fixed.get("headers", {}).items():
            self._claim(["header", name], "http.fixed", (*at, "headers", name), value)
        for name in fixed.get("query", {}):
            self._claim(["query", name], "http.fixed", (*at, "query", name))
        for keys, _ in _leaf_values(fixed.get("body", {})):
            self._claim(["body", *keys], "http.fixed", (*at, "body", *keys))
        self._check_no_placeholders(fixed, inputs, at)
        # The upstream's headers are claimed only now, because a fixed header may replace one.
        if api := self._api:
            for name in api.headers:
                self._owners.setdefault(("header", name.lower()), "upstream")
            for text in (text for name, text in api.header_texts if name.lower() == "cookie"):
                for name in re.findall(r"([^\s;=]+)=[^;]*", text):
                    self._owners["cookie", name] = "upstream"
            if api.basic:
                self._owners.setdefault(("header", "authorization"), "upstream")

    def claim_parameter(self, text: str, owner: str, at: KeyPath) -> Target:
        """Claim the place of a value that toolcast itself sends, such as a page number.

        `text` is a place as `to` takes it, or a bare name.
        """
        return self._claim(_parse_target(text) or [self._usual, text], owner, at)

    def claim_inputs(
        self, built: Built, path: str, body_kind: str, at: KeyPath
    ) -> dict[str, Target]:
        """Claim and return the place of each input. `at` is the tool's path in the spec."""
        fields = [name for name in built.schema["properties"] if name not in built.added]
        given = built.take_top_level("to")
        in_path = self._path_names(built, path, fields, (*at, "http", "request"))
        whole_body = next((name for name, to in given.items() if to.value == "body"), None)
        targets: dict[str, Target] = {}
        for name in fields:
            to, to_at = given.get(name, (None, (*at, "input", name)))
            if name in in_path:
                targets[name] = ["path"]
                if to:
                    message, hint = f"{name} is in the path already", "Delete `to`."
                    self._report(to_at, "sent-twice", message, hint, key=True)
                continue
            if to and (to == NULLS or to.startswith(FILENAME)):
                self.asides[name] = given[name]
                continue
            target = _parse_target(to) if to else [self._usual, name]
            if not target:
                self._report(to_at, "sent-nowhere", f"{to} is not a place in a request", _TO_HINT)
            elif to and body_kind == "json" and target[0] == "body" and re.search(r"\[\d*\]", to):
                hint = "Give the input the list's own shape, or write a handler."
                self._report(to_at, "sent-nowhere", "`to` cannot name an item of a list", hint)
            elif target[0] == "body" and name != whole_body and (whole_body or body_kind == "text"):
                why = "a text body has no fields"
                if whole_body:
                    why = f"{whole_body} is the whole body"
                message = f"{name} has no place: {why}"
                self._report(to_at, "sent-nowhere", message, _TO_HINT, key=True)
            else:
                targets[name] = self._claim(target, f"the input {name}", to_at)
        return targets

    def styles(self, built: Built, targets: dict[str, Target], body_kind: str) -> dict[str, str]:
        """The `style` of each input that has one. It must suit the input's type and place."""
        styles = built.take_top_level("style")
        for name, (style, at) in styles.items():
            part = targets[name][0] if name in targets else "query"
            types = built.schema["properties"][name].get("type", ["array"])
            if part == "body" and body_kind in ("json", "text"):
                message = f"a {body_kind} body has no use for a style"
                self._report(at, "conflict", message, "Delete it.")
            elif part in ("path", "header", "cookie") and style != "comma":
                self._report(at, "conflict", f"a list in a {part} has commas", "Delete it.")
            elif style == "explode" and "object" not in types:
                self._report(at, "wrong-type", "explode is a style for an object", "Delete it.")
            elif "array" not in types and (style in SEPARATORS or "object" not in types):
                what = "an array" if style in SEPARATORS else "an object or an array"
                self._report(at, "wrong-type", f"{style} is a style for {what}", "Delete it.")
        return {name: style.value for name, style in styles.items()}

    def taken(self, styles: dict[str, str], targets: dict[str, Target]) -> dict[str, list[str]]:
        """The names that an exploded object must not hold, or it could override a fixed value."""
        return {
            name: [p[1] for p in self._owners if p[0] == to[0] and p[1:] and p != tuple(to)]
            for name, to in targets.items()
            if styles.get(name) == "explode"
        }

    def _check_no_placeholders(self, fixed: JsonObject, inputs: Iterable[str], at: KeyPath) -> None:
        hints = dict.fromkeys(inputs, "Send the input there with `to`.")
        for name in self._context.settings:
            hints[name] = "A setting can go under `upstream`, in a header or the query."
        for keys, value in _leaf_values(fixed):
            text = as_text(value)
            if "{" in SETTING.sub("", text):  # other braces mean code, such as a GraphQL query
                continue
            for name in (each for each in SETTING.findall(text) if each in hints):
                message = f"`fixed` is sent as it is written, so {{{name}}} would not be filled in"
                self._report((*at, *keys), "conflict", message, hints[name])

    def _path_names(self, built: Built, path: str, fields: list[str], at: KeyPath) -> list[str]:
        """The names of a path's placeholders. Each must be an input that is always present."""
        names = [name for _, name in PLACEHOLDER.findall(path)]
        # Other tools write a placeholder as :name, $name or ${name}.
        for name in re.findall(r"/(?::|\$\{?)(\w+)", path):
            if name in fields:
                message = f"{name} is not written as an input"
                self._report(at, "bad-value", message, f"Write {{{name}}}.")
        for name in dict.fromkeys(names):
            if name in self._context.secrets and name not in fields:
                message = f"{name} is a secret, and servers and proxies log the paths of URLs"
                self._report(at, "secret-in-url", message, "Send it in upstream.headers.")
            elif name not in fields:
                hint = did_you_mean(name, fields, "Declare it under `input`.")
                if name in self._context.settings:
                    hint = "A setting can stand in upstream.url, but not here."
                elif name == KEY_FIELD:
                    hint = "Keys are passed on with `idempotency_header`."
                self._report(at, "unknown-input", f"{{{name}}} is not an input of this tool", hint)
            elif names.count(name) > 1:
                hint = "Give each place an input of its own."
                self._report(at, "sent-twice", f"{{{name}}} is in the path twice", hint)
            elif may_be_absent(built.schema, name):
                hint = "Make it required, or give it a default."
                self._report(at, "conflict", f"the path needs {name}, which may be absent", hint)
        return names

    def _claim(self, target: Target, owner: str, at: KeyPath, value: object = "") -> Target:
        part, *keys = target
        if part == "header":
            check_header(self._context.document, keys[0], at, value)
        elif part == "cookie" and not HEADER_NAME.fullmatch(keys[0]):
            self._report(at, "bad-name", f"{keys[0]} is not a cookie's name", key=True)
        elif part == "body" and self._method == "HEAD":
            message, hint = f"a {self._method} has no body", "Use the query, or a POST."
            self._report(at, "sent-nowhere", message, hint, key=True)
        place = (part, keys[0].lower()) if part == "header" else tuple(target)
        for taken, other in self._owners.items():
            if taken[: len(place)] == place[: len(taken)]:  # the same, or one is inside the other
                message = f"{owner} and {other} both go to {'.'.join(target)}"
                self._report(at, "sent-twice", message, "Send one of them elsewhere.", key=True)
                break
        self._owners[place] = owner
        return target


def _parse_target(text: str) -> Target | None:
    part, _, rest = text.partition(".")
    if part in ("query", "header", "cookie") and rest:
        return [part, rest]
    return text.split(".") if part == "body" and all(text.split(".")) else None


def _leaf_values(values: JsonObject) -> Iterator[tuple[list[str], Any]]:
    for name, value in values.items():
        if isinstance(value, dict) and value:
            yield from (([name, *keys], leaf) for keys, leaf in _leaf_values(value))
        else:
            yield [name], value
