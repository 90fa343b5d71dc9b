"""A scripted model that keeps to the strict schema which a framework gives it."""

import json
import re

import jsonschema


def assert_strict(schema):
    if "properties" in schema:
        assert set(schema["required"] if schema["properties"] else ()) == set(schema["properties"])
        assert schema["additionalProperties"] is False
    inside = [*schema.get("properties", {}).values(), *schema.get("anyOf", ())]
    for each in [*inside, *([schema["items"]] if "items" in schema else [])]:
        assert_strict(each)


class Model:
    """`script` is a generator that yields a tool and the arguments it means, and gets the result.

    For each other field the model sends what the schema and its words offer for "not given". Where
    they offer nothing, it takes a value from `guesses`.
    """

    def __init__(self, script, guesses=None):
        self._script, self._guesses = script, guesses or {}
        self.instructions = None
        """The system prompt, if the framework gave one."""

    def next_call(self, schemas, last_result):
        """A tool's name and its arguments, or None at the end."""
        for schema in schemas.values():
            assert_strict(schema)
        try:
            name, meant = self._script.send(last_result and _parsed(last_result))
        except StopIteration:
            return None
        schema = schemas[name]
        arguments = {
            key: meant[key] if key in meant else self._not_given(key, field)
            for key, field in schema["properties"].items()
        }
        jsonschema.validate(arguments, schema, format_checker=jsonschema.FormatChecker())
        return name, arguments

    def _not_given(self, key, field):
        words = field["description"]
        if jsonschema.Draft202012Validator(field).is_valid(None):
            return None
        if "Empty or omitted" in words:
            return ""
        if default := re.search(r'[Dd]efault ("[^"]*"|\w+)', words):
            return json.loads(default[1])
        return self._guesses[key]


def _parsed(text):
    result = json.loads(text)
    return json.loads(result["error"]) if result.keys() == {"error"} else result  # pydantic-ai's
