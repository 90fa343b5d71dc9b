"""Rounds of calls that carry a cursor or a question's state, which must open only untouched.

No fuzzer can guess a seal, so a round names one that the server gave out, and how to alter it.
"""

import json
import tempfile
from pathlib import Path

from tests.fuzz.serving import Served
from tests.support.processes import MODERN, body, call
from tests.support.specs import contract_of, from_yaml, spec_of
from toolcast.runtime import Page
from toolcast.runtime.calls.dispatch import Dispatcher

IS_JSON = True
_CAN_ASK = MODERN | {"io.modelcontextprotocol/clientCapabilities": {"elicitation": {}}}
_TOOLS = """
rows:
  description: It.
  effect: read
  paginate: {items: rows, max: 9}
  input: {start: {type: object, optional: true}}
  output: {rows: {type: array, items: {type: integer}}}
erase:
  description: It.
  effect: destructive
  confirm: Erase {name}?
  input: {name: {type: string}, more: {type: object, optional: true}}
  output: {done: {type: boolean}}
  ask:
    how:
      message: How, for {name}?
      fields:
        copies: {type: integer, minimum: 1}
        scale: {type: number, default: 1}
        note: {type: string, optional: true}
        style: {type: string, enum: [short, full], default: short}
"""


class _Handlers:
    async def rows(self, args, ctx):
        return Page({"rows": [1]}, next_position=[len(str(ctx.position))])

    async def erase(self, args, ctx):
        ctx.ask("how")
        return {"done": True}


_FOLDER = tempfile.TemporaryDirectory()
_CONTRACT = contract_of(spec_of(from_yaml(_TOOLS)))
_SERVED = Served(Dispatcher(_CONTRACT, _Handlers(), db=str(Path(_FOLDER.name, "store.db"))))


def run(data):
    rounds = json.loads(data or "[]")
    issued = {}  # the tool that gave out each seal
    for each in (each for each in rounds[:6] if isinstance(each, dict)):
        tool, arguments, seal = each.get("tool"), each.get("arguments"), _seal(each, issued)
        arguments = arguments if isinstance(arguments, dict) else {}
        if tool == "rows" and seal:
            arguments = arguments | {"cursor": seal}
        params = {"requestState": seal, "inputResponses": each.get("responses")}
        message = call(tool, arguments, _meta=_CAN_ASK, **params)
        result = _SERVED.answer(json.dumps(message).encode()).get("result", {})
        if result and not result.get("isError"):
            assert not seal or issued.get(seal) == tool, "a false seal opened"
            if fresh := result.get("requestState") or body({"result": result}).get("next_cursor"):
                issued[fresh] = tool
            else:
                assert seal, "it ran with no approval"


def _seal(round, issued):
    """The latest seal, with `splice` applied: text that takes the place of a slice of it."""
    latest = next(reversed(issued), None)
    match round.get("splice"):
        case [int(start), int(stop), str(text)] if latest:
            return latest[:start] + text + latest[stop:]
    return round.get("seal", latest)


def seeds():
    def accepted(key, **content):
        return {"responses": {key: {"action": "accept", "content": content}}}

    page = {"tool": "rows", "arguments": {"start": {"a": [1, 2.5, "b"]}, "limit": 2}}
    erase = {"tool": "erase", "arguments": {"name": "a", "more": {"n": 2**53}}}
    approve = erase | accepted("confirm")
    answer = erase | accepted("how", copies=2, scale="1.5", note="é", style="full")
    scripts = [
        [page, page, page],
        [page, page | {"splice": [20, 21, "A"]}, page | {"splice": [8, 999, ""]}],
        [page, approve, page | {"seal": "AAAA"}],
        [erase, approve, answer, answer],
        [erase, approve, erase | accepted("how", copies=0), erase, erase],
        [erase, approve | {"splice": [999, 999, "="]}, approve | {"seal": 7}, page],
        [erase, erase | {"responses": {"confirm": {"action": "decline"}}}, approve],
    ]
    return [json.dumps(script).encode() for script in scripts]
