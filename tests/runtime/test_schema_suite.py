import json

from toolcast.schema.documents import compile_schema


def test_the_official_suite_through_the_one_compile_function(data):
    wrong, count = [], 0
    for file in sorted((data / "json-schema-suite").rglob("*.json")):
        if file.name == "format.json":  # it expects formats not to be asserted
            continue
        for group in json.loads(file.read_text("utf-8")):
            if "localhost:1234" in json.dumps(group["schema"]):  # needs remote schemas
                continue
            validator = compile_schema(group["schema"])
            for case in group["tests"]:
                count += 1
                if validator.is_valid(case["data"]) != case["valid"]:
                    wrong.append((file.name, group["description"], case["description"]))
    assert wrong == []
    assert count > 1500
