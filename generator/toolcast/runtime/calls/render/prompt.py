"""Turns what a prompt's handler returns into messages. One that is too large fails, uncut."""

from ...handlers.content import Message
from ...handlers.reply import Reply
from .blocks import block_of, fit_to_budget, mark_untrusted
from .notes import put_notes_in_meta
from .outcome import Outcome


def render(outcome: Outcome) -> Reply:
    result = outcome.value
    given = result if isinstance(result, list | tuple) else [result]
    messages = [each if isinstance(each, Message) else Message("user", each) for each in given]
    if not messages or {each.role for each in messages} - {"user", "assistant"}:
        raise ValueError(f"{outcome.tool.method} must return messages of the user or the assistant")
    untrusted = any(part.untrusted for part in outcome.tool.content.values())
    blocks = [block_of(outcome, n, each.content, untrusted) for n, each in enumerate(messages)]
    reply = fit_to_budget(outcome, blocks, texts={})
    put_notes_in_meta(outcome, blocks[0])
    if untrusted:
        for block in blocks:
            mark_untrusted(block)
    pairs = zip(messages, blocks, strict=True)
    reply.content = [{"role": each.role, "content": block} for each, block in pairs]
    return reply
