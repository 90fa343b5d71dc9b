"""Where each input of a tool with `http` goes. Every input has one place, and every place one."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

from ..runtime.contract import KEY_FIELD
from ..runtime.upstream.api import SETTING
from ..runtime.upstream.operation import Target
from ..runtime.upstream.request import PLACEHOLDER, READS, SEPARATORS
from ..schema.values import JsonObject, KeyPath, as_text
from .built import Built
from .diagnostics import did_you_mean
from .references import References, may_be_absent
from .upstream import check_header

_TO = "Write query.NAME, header.NAME, body.a.b or body. For the path, put {NAME} in `request`."


def usual_part(method: str) -> str:
    """The part of a request that takes an input with no `to`."""
    return "query" if method in (*READS, "DELETE") else "body"


class Placement:
    def __init__(self, method: str, references: References) -> None:
        self._method = method
        self._references = references
        self._report = references.document.report
        self._usual = usual_part(method)
        self._owners: dict[tuple[str, ...], str] = {}
        if api := references.upstream:
            self._owners = {("query", name): "upstream.query" for name in api.query}

    @property
    def uses_body(self) -> bool:
        return any(place[0] == "body" for place in self._owners)

    def fixed(self, fixed: JsonObject, inputs: Iterable[str], at: KeyPath) -> None:
        """A fixed header may replace one of the upstream's. Nothing that is claimed later may."""
        for name, value in fixed.get("headers", {}).items():
            self._claim(["header", name], "http.fixed", (*at, "headers", name), value)
        for name in fixed.get("query", {}):
            self._claim(["query", name], "http.fixed", (*at, "query", name))
        for keys, _ in _leaves(fixed.get("body", {})):
            self._claim(["body", *keys], "http.fixed", (*at, "body", *keys))
        hints = dict.fromkeys(inputs, "Send the input there with `to`.") | dict.fromkeys(
            self._references.settings,
            "A setting can go under `upstream`, in a header or the query.",
        )
        for keys, value in _leaves(fixed):
            is_code = "{" in SETTING.sub("", as_text(value))  # such as a GraphQL query
            for name in () if is_code else hints.keys() & SETTING.findall(as_text(value)):
                message = f"`fixed` is sent as it is written, so {{{name}}} would not be filled in"
                self._report((*at, *keys), "conflict", message, hints[name])
        if api := self._references.upstream:
            for name in [*api.headers, *(["Authorization"] if api.basic else [])]:
                self._owners.setdefault(("header", name.lower()), "upstream")

    def parameter(self, text: str, owner: str, at: KeyPath) -> Target:
        """The place of a value that toolcast sends, given as in `to` or by its bare name."""
        return self._claim(_parsed(text) or [self._usual, text], owner, at)

    def inputs(self, built: Built, path: str, kind: str, at: KeyPath) -> dict[str, Target]:
        """`at` is the tool's place in the spec, and `kind` its kind of body."""
        fields = [name for name in built.schema["properties"] if name not in built.added]
        named = {str(place[1]): found for place, found in built.take("to", top_only=True).items()}
        in_path = self._path_names(built, path, fields, (*at, "http", "request"))
        whole = next((name for name, (to, _) in named.items() if to == "body"), None)
        targets: dict[str, Target] = {}
        for name in fields:
            to, spec = named.get(name, (None, (*at, "input", name)))
            target = _parsed(to) if to else [self._usual, name]
            if name in in_path:
                targets[name] = ["path"]
                if to:
                    message, hint = f"{name} is in the path already", "Delete `to`."
                    self._report(spec, "sent-twice", message, hint, key=True)
            elif not target:
                self._report(spec, "sent-nowhere", f"{to} is not a place in a request", _TO)
            elif to and kind == "json" and target[0] == "body" and re.search(r"\[\d*\]", to):
                hint = "Give the input the list's own shape, or write a handler."
                self._report(spec, "sent-nowhere", "`to` cannot name an item of a list", hint)
            elif target[0] == "body" and name != whole and (whole or kind == "text"):
                why = f"{whole} is the whole body" if whole else "a text body has no fields"
                self._report(spec, "sent-nowhere", f"{name} has no place: {why}", _TO, key=True)
            else:
                targets[name] = self._claim(target, f"the input {name}", spec)
        return targets

    def styles(self, built: Built, targets: dict[str, Target], kind: str) -> dict[str, str]:
        styles = {}
        for (_, name), (style, at) in built.take("style", top_only=True).items():
            styles[str(name)], part = style, targets.get(str(name), ["query"])[0]
            declared = built.schema["properties"][name].get("type", ["array"])
            if part == "body" and kind in ("json", "text"):
                self._report(at, "conflict", f"a {kind} body has no use for a style", "Delete it.")
            elif part in ("path", "header") and style != "comma":
                self._report(at, "conflict", f"a list in a {part} has commas", "Delete it.")
            elif "array" not in declared and (style in SEPARATORS or "object" not in declared):
                what = "an array" if style in SEPARATORS else "an object or an array"
                self._report(at, "wrong-type", f"{style} is a style for {what}", "Delete it.")
        return styles

    def _path_names(self, built: Built, path: str, fields: list[str], at: KeyPath) -> list[str]:
        names = [name for _, name in PLACEHOLDER.findall(path)]
        for name in set(re.findall(r"/(?::|\$\{?)(\w+)", path)) & set(fields):
            self._report(
                at, "bad-value", f"{name} is not written as an input", f"Write {{{name}}}."
            )
        for name in dict.fromkeys(names):
            if name in self._references.secrets and name not in fields:
                message = f"{name} is a secret, and servers and proxies log the paths of URLs"
                self._report(at, "secret-in-url", message, "Send it in upstream.headers.")
            elif name not in fields:
                hint = did_you_mean(name, fields, "Declare it under `input`.")
                if name in self._references.settings:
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
            check_header(self._references.document, keys[0], at, value)
        elif part == "body" and self._method in READS:
            message, hint = f"a {self._method} has no body", "Use the query, or a POST."
            self._report(at, "sent-nowhere", message, hint, key=True)
        place = (part, keys[0].lower()) if part == "header" else tuple(target)
        overlaps = (o for p, o in self._owners.items() if p[: len(place)] == place[: len(p)])
        if other := next(overlaps, None):
            message = f"{owner} and {other} both go to {'.'.join(target)}"
            self._report(at, "sent-twice", message, "Send one of them elsewhere.", key=True)
        self._owners[place] = owner
        return target


def _parsed(text: str) -> Target | None:
    part, _, rest = text.partition(".")
    if part in ("query", "header") and rest:
        return [part, rest]
    return text.split(".") if part == "body" and all(text.split(".")) else None


def _leaves(values: JsonObject) -> Iterator[tuple[list[str], Any]]:
    for name, value in values.items():
        if isinstance(value, dict) and value:
            yield from (([name, *keys], leaf) for keys, leaf in _leaves(value))
        else:
            yield [name], value
