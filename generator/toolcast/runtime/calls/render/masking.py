"""Masks the secrets in a result, and notes where."""

from typing import Any

from ....schema.defaults import possible_children
from ....schema.shape import Shape
from ....schema.values import JsonObject, KeyPath
from ...contract.names import UNTRUSTED_FIELD
from ...handlers.notes import note_changed
from ...support.secrets import Secrets
from .outcome import Outcome
from .sizes import BASE64_KEYS

_FIXED_KEYS = ("type", "mimeType")


def masked_body(outcome: Outcome, secrets: Secrets, body: Any) -> Any:
    """A masked result. Names and choices from the spec stay, even if a secret is the same word."""
    tool = outcome.tool
    own = {("next_cursor",)} if tool.paginate else set()
    own |= {(UNTRUSTED_FIELD,)} if tool.untrusted else set()

    def masked(shapes: list[Shape], value: Any, path: KeyPath) -> Any:
        forms = [form for shape in shapes for form in shape.alternatives]
        if path in own or any(value in (form.choices or ()) for form in forms):
            return value
        if isinstance(value, dict):
            return masked_object(shapes, forms, value, path)
        if isinstance(value, list):
            items = enumerate(value)
            return [masked(possible_children(shapes, n), item, (*path, "*")) for n, item in items]
        if (shown := secrets.mask_scalar(value)) is not value:
            note_changed(outcome.notes, path)
        return shown

    def masked_object(
        shapes: list[Shape], forms: list[Shape], value: JsonObject, path: KeyPath
    ) -> JsonObject:
        kept = {}
        for key, item in value.items():
            is_declared = any(key in form.properties for form in forms)
            name = key if is_declared else secrets.mask_text(key)
            children = possible_children(shapes, key)
            if name != key:
                note_changed(outcome.notes, path)
            shown = masked(children, item, (*path, name))
            is_masked = isinstance(shown, str) and shown != item
            fits = not (is_masked and children) or any(each.accepts(shown) for each in children)
            if fits or any(key in form.required for form in forms):
                kept[name] = shown
        return kept

    return masked([tool.output.shape] if tool.output else [], body, ())


def masked_block(secrets: Secrets, value: Any, key: str = "") -> Any:
    """A masked content block. Its keys stay, and so does a short secret in binary data."""
    if isinstance(value, dict):
        is_free = key == "_meta"
        return {
            secrets.mask_text(name) if is_free else name: masked_block(
                secrets, item, key if is_free else name
            )
            for name, item in value.items()
        }
    if isinstance(value, list):
        return [masked_block(secrets, item, key) for item in value]
    if key in BASE64_KEYS:
        return secrets.mask_base64(value)
    return value if key in _FIXED_KEYS else secrets.mask_scalar(value)
