"""The agentnet tools."""

from pathlib import Path

from agentnet_contract import models
from agentnet_contract.interface import Handlers
from toolcast.runtime import Caller, Context, Page, split_page

from . import agents, messages, threads


class Tools(Handlers):
    store_migrations = Path(__file__).with_name("migrations")

    def verify_bearer_token(self, token: str, ctx: Context) -> Caller | None:
        agent_id = agents.owner_of(ctx.db, token)
        return Caller(agent_id) if agent_id else None

    def send_message(self, args: models.SendMessageArgs, ctx: Context) -> models.SendMessageResult:
        pair = [ctx.caller, args.to]
        agents.require_reachable(ctx.db, args.to)
        if args.reply_to:
            # The recipient must have had the message too, or reply_to would tell them of it.
            holders = messages.holders(ctx.db, args.reply_to)
            if not holders.keys() >= set(pair):
                raise models.NotFoundError("reply_to is not a message that both of you have.")
            thread_id = holders[ctx.caller]
        else:
            thread_id = threads.create(ctx.db, pair)
        return messages.deliver(ctx.db, ctx.caller, [args.to], thread_id, args)

    def create_thread(
        self, args: models.CreateThreadArgs, ctx: Context
    ) -> models.CreateThreadResult:
        members = list(dict.fromkeys([ctx.caller, *args.participants]))
        for agent_id in members[1:]:
            agents.require_reachable(ctx.db, agent_id)
        return {"thread_id": threads.create(ctx.db, members, args.subject), "participants": members}

    def post_to_thread(
        self, args: models.PostToThreadArgs, ctx: Context
    ) -> models.PostToThreadResult:
        others = threads.other_members(ctx.db, args.thread_id, ctx.caller)
        if not others:
            raise models.NotFoundError("No other member of this thread is on the network.")
        if not any(member.accepting for member in others):
            wait = min(member.retry_after_seconds for member in others)
            raise models.RecipientUnavailableError(retry_after_ms=wait * 1000)
        recipients = [member.id for member in others]
        if args.reply_to:
            holders = messages.holders(ctx.db, args.reply_to)
            if holders.get(ctx.caller) != args.thread_id:
                raise models.NotFoundError("reply_to is not a message of this thread.")
            if not holders.keys() >= set(recipients):
                raise models.ReplyIsPrivateError
        return messages.deliver(ctx.db, ctx.caller, recipients, args.thread_id, args)

    def list_messages(
        self, args: models.ListMessagesArgs, ctx: Context
    ) -> Page[models.ListMessagesResult]:
        if args.thread_id:
            threads.other_members(ctx.db, args.thread_id, ctx.caller)
        found = messages.newest_first(ctx.db, ctx.caller, args, ctx.position)
        rows, position = split_page(found, args.limit, lambda row: row.seq)
        return Page({"messages": [messages.as_message(row, ctx.caller) for row in rows]}, position)

    def wait_for_messages(
        self, args: models.WaitForMessagesArgs, ctx: Context
    ) -> Page[models.WaitForMessagesResult]:
        found = messages.unread_oldest_first(ctx.db, ctx.caller, ctx.position or 0, args.limit + 1)
        if not (found or ctx.position):
            ctx.wake_when(messages.agents_with_unread, ctx.caller)
        rows, position = split_page(found, args.limit, lambda row: row.seq)
        return Page({"messages": [messages.as_message(row, ctx.caller) for row in rows]}, position)

    def mark_read(self, args: models.MarkReadArgs, ctx: Context) -> models.MarkReadResult:
        messages.mark_read(ctx.db, ctx.caller, args.ids)
        return {"unread": messages.count_unread(ctx.db, ctx.caller)}

    def list_threads(
        self, args: models.ListThreadsArgs, ctx: Context
    ) -> Page[models.ListThreadsResult]:
        if args.thread_id:
            threads.other_members(ctx.db, args.thread_id, ctx.caller)
        found = threads.newest_first(ctx.db, ctx.caller, args, ctx.position)
        rows, position = split_page(found, args.limit, lambda row: [row.joined, row.id])
        return Page({"threads": threads.as_threads(ctx.db, ctx.caller, rows)}, position)

    def list_agents(
        self, args: models.ListAgentsArgs, ctx: Context
    ) -> Page[models.ListAgentsResult]:
        found = agents.page(ctx.db, ctx.position or 0, args.limit + 1)
        rows, position = split_page(found, args.limit, lambda row: row.seq)
        return Page({"you": ctx.caller, "agents": [agents.as_agent(row) for row in rows]}, position)

    def set_availability(
        self, args: models.SetAvailabilityArgs, ctx: Context
    ) -> models.SetAvailabilityResult:
        agents.set_availability(ctx.db, ctx.caller, args.accepting, args.retry_after_seconds)
        return {"agent_id": ctx.caller, "accepting": args.accepting}

    def delete_message(
        self, args: models.DeleteMessageArgs, ctx: Context
    ) -> models.DeleteMessageResult:
        messages.delete_copy(ctx.db, ctx.caller, args.message_id)
        return {"id": args.message_id, "deleted": True}
