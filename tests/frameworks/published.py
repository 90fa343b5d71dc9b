"""Prints what each profile publishes for some lists of tools, or else for random schemas.

It runs in toolcast's own environment, for the checks that run in the frameworks'.
"""

import json
import sys

from tests.support.random_schemas import random_input
from toolcast.schema.profiles import PROFILES, form_of
from toolcast.sources import Source


def schemas_in(path):
    with Source(path).open() as (spec, _):
        return [tool.input.schema for tool in spec.tools]


schemas = [schema for path in sys.argv[1:] for schema in schemas_in(path)]
schemas = schemas or [random_input(seed)[0] for seed in range(200)]
print(json.dumps({k: [form_of(s, v).schema for s in schemas] for k, v in PROFILES.items()}))
