"""The vendors' own code finds nothing to change in what a profile publishes."""

import copy
import json
import os
import subprocess
from pathlib import Path

import anthropic
import pytest
from agents.strict_schema import ensure_strict_json_schema
from google.genai import types
from langchain_core.utils.function_calling import convert_to_openai_function
from langchain_google_genai._function_utils import convert_to_genai_function_declarations
from openai.lib._pydantic import _ensure_strict_json_schema
from pydantic_ai.profiles.openai import OpenAIJsonSchemaTransformer

ROOT = Path(__file__).parents[2]


def real_lists():
    folder = Path(os.environ.get("TOOLCAST_DATA", ROOT.parent / "shared" / "data"))
    if not (lists := sorted(folder.glob("servers/*.json"))):
        must_have = os.environ.get("CI") and folder.name != "none"
        (pytest.fail if must_have else pytest.skip)("outside data is absent; see TOOLCAST_DATA")
    return [path.resolve() for path in lists]


SOURCES = {
    "ours": lambda: [*ROOT.glob("generated/*/tools.json"), *ROOT.glob("examples/*/*/tools.json")],
    "random": list,
    "real": real_lists,
}


@pytest.fixture(scope="module", params=SOURCES)
def published(request):
    command = [ROOT / ".venv" / "bin" / "python", "-m", "tests.frameworks.published"]
    command += SOURCES[request.param]()
    return json.loads(subprocess.run(command, cwd=ROOT, stdout=subprocess.PIPE, check=True).stdout)


def nodes(schema):
    """A schema and all those inside it, in order."""
    yield schema
    inside = [*schema.get("properties", {}).values(), *schema.get("anyOf", ())]
    for each in [*inside, *([schema["items"]] if "items" in schema else [])]:
        yield from nodes(each)


def test_openai(published):
    for schema in published["openai"]:
        for_openai, for_agents, for_langchain = (copy.deepcopy(schema) for _ in range(3))
        assert _ensure_strict_json_schema(for_openai, path=(), root=for_openai) == schema
        assert ensure_strict_json_schema(for_agents) == schema
        function = {"name": "t", "parameters": for_langchain}
        assert convert_to_openai_function(function, strict=True)["parameters"] == schema
        transformer = OpenAIJsonSchemaTransformer(schema)
        assert transformer.walk() == schema
        assert transformer.is_strict_compatible


def test_anthropic(published):
    """Its helper also moves `pattern` and `default` into words, though the API takes both."""
    for schema in published["anthropic"]:
        theirs = anthropic.transform_schema(schema)
        for ours, kept in zip(nodes(schema), nodes(theirs), strict=True):
            needless = {"type"} if "enum" in ours else set()
            assert ours.keys() - kept.keys() <= {"pattern", "default"} | needless
            for keyword in kept.keys() - {"description", "properties", "items", "anyOf"}:
                assert kept[keyword] == ours[keyword]


def as_json_schema(schema):
    return schema.model_dump(mode="json", by_alias=True, exclude_none=True)


def test_gemini(published):
    """Its `Schema` refuses a keyword that it does not know."""
    for schema in published["gemini"]:
        theirs = as_json_schema(types.FunctionDeclaration(name="t", parameters=schema).parameters)
        for ours, kept in zip(nodes(schema), nodes(theirs), strict=True):
            assert kept.keys() == ours.keys()
            assert kept.get("type", "").lower() == ours.get("type", "")


def test_langchain_for_gemini(published):
    """It keeps this much of each argument. It drops bounds, and requires every nested field."""
    for schema in filter(lambda each: each["properties"], published["gemini"]):
        function = {"name": "t", "description": "A tool.", "parameters": copy.deepcopy(schema)}
        [tool] = convert_to_genai_function_declarations([function])
        theirs = as_json_schema(tool.function_declarations[0].parameters)
        assert theirs["required"] == schema["required"]
        for name, ours in schema["properties"].items():
            kept = theirs["properties"][name]
            assert all(kept[key] == ours[key] for key in ours.keys() & {"description", "enum"})
            assert ours.get("type") in (kept.get("type", "").lower() or None, "null")
