"""What an older client gets in place of content or a form field that its version lacks."""

from ...schema.repair import BOOLEANS
from ...schema.values import JsonObject, as_text, dumps
from ..wire.versions import AUDIO_SINCE, LINKS_SINCE


def block_for(version: str, block: JsonObject, number: int) -> JsonObject:
    """A link becomes text, and audio an embedded file. `number` keeps the files' URIs apart."""
    about: JsonObject = {name: block[name] for name in ("annotations", "_meta") if name in block}
    if block["type"] == "resource_link" and version < LINKS_SINCE:
        link = {name: value for name, value in block.items() if name not in about}
        return {"type": "text", "text": dumps(link).decode(), **about}
    if block["type"] == "audio" and version < AUDIO_SINCE:
        uri = f"attachment:///audio-{number}"
        file = {"uri": uri, "mimeType": block["mimeType"], "blob": block["data"]}
        return {"type": "resource", "resource": file, **about}
    return block


class FormWithoutArrays:
    """A form in which each multiple choice is a row of checkboxes, one for each choice."""

    def __init__(self, params: JsonObject) -> None:
        """`params` are those of `elicitation/create`."""
        form = params["requestedSchema"]
        self._fields: JsonObject = form["properties"]
        self._required = form.get("required", [])
        self._boxes: dict[str, dict[str, str]] = {}
        """For each multiple choice, the choice that each of its checkboxes stands for."""
        shown: JsonObject = {}
        for name, field in self._fields.items():
            if field["type"] != "array":
                shown[name] = field
                continue
            self._boxes[name] = {}
            for number, choice in enumerate(field["items"]["enum"], 1):
                box = f"{name}_{number}"
                while box in self._fields or box in shown:
                    box += "_"
                self._boxes[name][box] = choice
                shown[box] = _checkbox(name, field, choice)
        form = form | {"properties": shown}
        if self._required:
            form["required"] = [name for name in self._required if name in shown]
        self.params = params | {"requestedSchema": form}

    def read(self, response: JsonObject) -> JsonObject:
        """The client's response as if it had been shown the original form."""
        given = response.get("content")
        content = dict(given) if isinstance(given, dict) else {}
        for name, boxes in self._boxes.items():
            field, chosen = self._fields[name], list[str | None]()
            for box, choice in boxes.items():
                if (value := content.pop(box, None)) is None:
                    value = choice in field.get("default", ())
                is_ticked = BOOLEANS.get(as_text(value).lower())
                if is_ticked is not False:
                    chosen.append(choice if is_ticked else None)  # None has the user asked again
            # Ticking nothing is the only way to leave an optional field out.
            if chosen or name in self._required or "default" in field:
                content[name] = chosen
        return response | {"content": content}


def _checkbox(name: str, field: JsonObject, choice: str) -> JsonObject:
    about = [field.get("description")]
    for keyword, bound in (("minItems", "least"), ("maxItems", "most")):
        if field.get(keyword):
            about.append(f"Choose at {bound} {field[keyword]}.")
    box = {"type": "boolean", "title": f"{field.get('title', name)}: {choice}"}
    if description := " ".join(filter(None, about)):
        box["description"] = description
    return box | {"default": choice in field.get("default", ())}
