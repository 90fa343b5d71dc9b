"""Texts of an upstream in which `{name}` stands for a setting."""

import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from ...schema.values import JsonObject, as_text

SETTING = re.compile(r"\{([A-Za-z_][A-Za-z0-9_]*)\}")


def settings_in(value: Any) -> Iterator[str]:
    """The names in a text, or in all the texts within a list or a mapping."""
    if isinstance(value, str):
        yield from SETTING.findall(value)
    elif isinstance(value, Mapping | list | tuple):
        for item in value.values() if isinstance(value, Mapping) else value:
            yield from settings_in(item)


def fill(value: Any, settings: JsonObject) -> Any:
    """The same value with the settings put in. All that it names must be set."""
    if isinstance(value, str):
        return SETTING.sub(lambda found: as_text(settings[found[1]]), value)
    if isinstance(value, Mapping):
        return {name: fill(item, settings) for name, item in value.items()}
    return [fill(item, settings) for item in value] if isinstance(value, list | tuple) else value


def fill_if_set(template: Any, settings: JsonObject) -> Any:
    """None if a setting that the template names is unset."""
    return fill(template, settings) if set(settings_in(template)) <= settings.keys() else None


def fill_each(templates: Iterable[tuple[str, str]], settings: JsonObject) -> dict[str, str]:
    """For each name, the first of its templates that can be filled."""
    filled: dict[str, str] = {}
    for name, template in templates:
        if (text := fill_if_set(template, settings)) is not None:
            filled.setdefault(name, text)
    return filled


def fill_url(template: str, settings: JsonObject) -> str:
    """A setting's final slash is dropped where the template goes on with a path."""

    def value(found: re.Match[str]) -> str:
        text = as_text(settings[found[1]])
        return text if found.end() == len(template) else text.rstrip("/")

    return SETTING.sub(value, template)
