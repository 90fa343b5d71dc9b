"""What a tool with `http` says of its body besides the values: files, parts and nulls."""

from typing import Any

from ....runtime.backends.http.operation import Target, form_name
from ....runtime.backends.http.request import BYTES, CONTROL
from ....schema.values import JsonObject
from ...fields.built import Built, Located
from ...references import may_be_absent
from ...source.diagnostics import did_you_mean
from ...traits.trait import Draft
from .placement import FILENAME, NULLS


def body_members(
    draft: Draft, arguments: Built, targets: dict[str, Target], asides: dict[str, Located]
) -> dict[str, Any]:
    """The members of `Http` for these. `asides` has the `to` of inputs that are not sent."""
    declared, fields = draft.declared["http"], arguments.schema["properties"]
    kind = declared.get("body", "json")
    in_body = {name: keys for name, (part, *keys) in targets.items() if part == "body"}
    media_types, decoded = {}, []
    for name in in_body if kind in ("multipart", "text") else ():
        schema = _item(fields[name]) if kind == "multipart" else fields[name]
        if schema.get("contentEncoding") == "base64":
            decoded.append(name)
        if name in decoded or "contentMediaType" in schema:
            media_types[name] = schema.get("contentMediaType", BYTES)
            if CONTROL.search(media_types[name]):
                draft.report(("input", name), "bad-value", "a media type cannot hold a line break")
    members: dict[str, Any] = {"media_types": media_types, "decoded": tuple(decoded)}
    if "parts" in declared and kind != "multipart":
        message, hint = "only a multipart body has parts", "Add `body: multipart`."
        draft.report(("http", "parts"), "conflict", message, hint, key=True)
    members["parts"], members["filenames"] = declared.get("parts", {}), {}
    files = [form_name(in_body[name]) for name in media_types if in_body[name]]
    report = draft.context.document.report
    for name, (to, at) in asides.items():
        if [each.value for each in asides.values()].count(to) > 1:
            report(at, "sent-twice", f"another input goes to {to} too", "Keep one.", key=True)
        elif _item(fields[name]).get("type") != "string":
            report(at, "wrong-type", f"{name} holds names, so it is a string or an array of them")
        elif to != NULLS:
            key = to.removeprefix(FILENAME)
            members["filenames"][key] = name
            if key not in files:
                hint = did_you_mean(key, files, "Name a file's field in a multipart body.")
                report(at, "sent-nowhere", f"no file is sent as {key}", hint)
        elif kind != "json" or fields[name].get("type") != "array":
            report(at, "conflict", "`to: nulls` is for an array, in a tool with a JSON body")
        else:
            members["nulls"] = name
            _offer_nulls(arguments, name, [each for each, keys in in_body.items() if keys])
    return members


def _offer_nulls(arguments: Built, name: str, in_body: list[str]) -> None:
    """The choices follow the inputs, so a field that the spec leaves out cannot be cleared."""
    fields = arguments.schema["properties"]
    listed = fields[name]["items"].get("enum", in_body)
    choices = [each for each in in_body if each in listed and may_be_absent(arguments.schema, each)]
    if choices:
        fields[name]["items"]["enum"] = choices
        fields[name].setdefault("maxItems", len(choices))
    else:
        fields[name]["maxItems"] = 0


def _item(schema: JsonObject) -> JsonObject:
    """The schema of an array's items, or else the schema itself."""
    items = schema.get("items")
    return items if isinstance(items, dict) and "contentMediaType" not in schema else schema
