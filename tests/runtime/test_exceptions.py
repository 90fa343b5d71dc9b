"""A library's exceptions, as the errors whose `exceptions` name them."""

import configparser
import json
import shutil

import pytest

from tests.support.specs import contract_of, dispatch, from_yaml, spec_of
from toolcast.runtime import ForbiddenError

ERRORS = from_yaml("""
BAD: {when: Bad., hint: Stop., exceptions: [ValueError, TypeError, shutil.Error, socket.timeout]}
UNREADABLE: {when: Unreadable., hint: Stop., exceptions: [json.JSONDecodeError]}
UNLISTED: {when: Unlisted., hint: Stop., exceptions: [OSError]}
NOT_FOUND: {exceptions: [LookupError]}
""")


def reply_to(handler):
    tools = {"t": {"errors": ["BAD", "UNREADABLE"], "output": {"n": {"type": "integer"}}}}
    handlers = type("Handlers", (), {"t": handler})()
    return dispatch(contract_of(spec_of(tools, errors=ERRORS)), handlers, "t", {})


@pytest.mark.parametrize(
    ("raised", "code"),
    [
        (ValueError("its text"), "BAD"),
        (json.JSONDecodeError("its text", "", 0), "UNREADABLE"),
        (IndexError("its text"), "NOT_FOUND"),
        (ForbiddenError("its text"), "FORBIDDEN"),
        (shutil.Error("its text"), "BAD"),
        (TimeoutError(f"{'a long output, then ' * 200}its text"), "BAD"),
        (configparser.Error("its text"), "INTERNAL_ERROR"),
        (OSError("its text"), "INTERNAL_ERROR"),
        (type("ValueError", (Exception,), {})("its text"), "INTERNAL_ERROR"),
    ],
)
def test_only_a_named_exception_shows_its_text(raised, code):
    def plain(self, args, ctx):
        raise raised

    async def awaited(self, args, ctx):
        raise raised

    for reply in map(reply_to, (plain, awaited)):
        assert (reply.error, "its text" in reply.body["message"]) == (
            code,
            code != "INTERNAL_ERROR",
        )


def test_a_result_that_breaks_the_contract_is_not_taken_for_one():
    assert reply_to(lambda self, args, ctx: "text").error == "INTERNAL_ERROR"
