"""The CPU time of `generate`, `lint` and `diff`, near the limits against a tenth of that size."""

import contextlib
import gc
import io
import json
import shutil
import time

from tests.benchmarks.harness import table
from toolcast.cli import app

_ROUNDS = 3
_KINDS = (
    {"type": "string", "minLength": 1, "maxLength": 200},
    {"type": "integer", "minimum": 0, "maximum": 1000},
    {"type": "boolean", "default": False},
    {"type": "string", "enum": ["red", "green", "blue"]},
    {"type": "array", "maxItems": 5, "items": {"type": "string", "maxLength": 9}, "optional": True},
)
_NARROWED = ({"maxLength": 99}, {"maximum": 99}, {"default": True}, {"enum": ["red"]}, {})


def _fields(count, is_newer):
    """In the newer version, one in seven has a new name, and one in three has changed."""
    fields = {}
    for n in range(count):
        name = f"other_{n}" if is_newer and n % 7 == 6 else f"field_{n}"
        change = _NARROWED[n % 5] if is_newer and n % 3 == 0 else {}
        fields[name] = _KINDS[n % 5] | {"description": f"Part {n}, empty if omitted."} | change
    return fields


def _tool(number, inputs, outputs):
    description = f"Searches shelf {number} of the catalogue. Use this when you have a keyword."
    return {"description": description, "effect": "read", "input": inputs, "output": outputs}


def many_fields(count, is_newer):
    return {"search": _tool(0, _fields(count, is_newer), _fields(count, is_newer))}


def many_values(count, is_newer):
    values = [f"other_{n}" if is_newer and n % 3 == 2 else f"value_{n}" for n in range(count)]
    fields = {"kind": {"type": "string", "enum": values, "description": "The kind."}}
    return {"search": _tool(0, fields, fields)}


def many_tools(count, is_newer):
    """In the newer version, every tool has changed, and one in seven has a new name."""
    tools = {}
    for n in range(count):
        key = f"find_{n}" if is_newer and n % 7 == 6 else f"search_{n}"
        own = {f"shelf_{n}": {"type": "boolean", "description": "Whether to look there."}}
        tools[key] = _tool(n, _fields(3, is_newer) | own, _fields(2, is_newer))
    return tools


SIZES = {
    "fields": (many_fields, 8000),
    "enum values": (many_values, 100_000),
    "tools": (many_tools, 5000),
}


def commands(folder, tools, count):
    """The arguments of each command, for specs of this size."""
    old, new = folder / f"old{count}.yaml", folder / f"new{count}.yaml"
    for path in (old, new):
        server = {"name": "growth", "version": "1", "contract": "report"}
        spec = {"format": 1, "server": server, "tools": tools(count, path is new)}
        path.write_text(json.dumps(spec, indent=1))
    return {
        "generate": ["generate", str(old), "--out", str(folder / "growth")],
        "lint": ["lint", str(old)],
        "diff": ["diff", str(old), str(new)],
    }


def cpu_seconds(folder, arguments):
    """It runs in this process, so that the time to start Python cannot hide any growth."""
    shutil.rmtree(folder / "growth", ignore_errors=True)
    gc.collect()
    said, began = io.StringIO(), time.process_time()
    with contextlib.redirect_stdout(said), contextlib.redirect_stderr(said):
        status = app(arguments, obj=[], standalone_mode=False)
    spent = time.process_time() - began
    assert bool(status) == (arguments[0] != "generate"), said.getvalue()[-500:]
    return spent


def report(folder):
    rows = []
    usual = gc.get_threshold()
    gc.set_threshold(100_000)  # as the command does
    for noun, (tools, count) in SIZES.items():
        warm, small, large = (commands(folder, tools, n) for n in (10, count // 10, count))
        for name in large:
            cpu_seconds(folder, warm[name])
            less = sorted(cpu_seconds(folder, small[name]) for _ in range(_ROUNDS))[_ROUNDS // 2]
            more = cpu_seconds(folder, large[name])
            cells = (f"{less:.2f}", f"{more:.2f}", f"{more / less:.1f}x")
            rows.append([f"`{name}`, {count:,} {noun}", *cells])
    gc.set_threshold(*usual)
    return table(["Seconds of CPU", "A tenth", "Full size", "Ratio"], rows)
