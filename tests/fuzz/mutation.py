"""Changing JSON by its structure, since nearly any change of its bytes stops at the parser."""

import copy
import json
import random

import atheris

_ODD = [None, True, False, 0, -1, 1.5, 1e308, 10**30, "", " ", "\0", "é\u202e", "a" * 300, [], {}]


def json_mutator(seeds):
    """A mutator for atheris, which borrows its keys and values from the seeds."""
    known = [
        (key, holder[key]) for seed in seeds for holder, key in _places(json.loads(seed.decode()))
    ]

    def mutate(data, most, seed):
        chance = random.Random(seed)
        value = json.loads(data or chance.choice(seeds))
        for _ in range(chance.randint(1, 4)):
            if places := list(_places(value)):
                _change(*chance.choice(places), known, chance)
        changed = json.dumps(value).encode()
        return changed if len(changed) <= most else data

    return mutate


def _places(value):
    if isinstance(value, dict | list):
        for key in list(value) if isinstance(value, dict) else range(len(value)):
            yield value, key
            yield from _places(value[key])


def _change(holder, key, known, chance):
    other_key, other = copy.deepcopy(chance.choice(known))
    match chance.randrange(8):
        case 0:
            del holder[key]
        case 1:
            holder[key] = copy.deepcopy(chance.choice(_ODD))
        case 2:
            holder[key] = other
        case 3 if isinstance(holder[key], str):
            holder[key] = _changed_text(holder[key])
        case 4 if isinstance(holder, dict):
            holder[_changed_text(key)] = holder.pop(key)
        case 5:
            alike = [value for name, value in known if name == key]
            holder[key] = copy.deepcopy(chance.choice(alike or [other]))
        case _ if isinstance(holder, dict):
            holder[str(other_key)] = other
        case _:
            holder.append(copy.deepcopy(holder[key]))


def _changed_text(text):
    data = text.encode()
    return atheris.Mutate(data, len(data) + 20).decode(errors="replace")
