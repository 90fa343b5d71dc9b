"""The steps of a call. A tool gets only those that apply to it, and none imports another.

A check is a module with `check(call)`. It may raise a Refusal at once, on the event loop, before
the call takes up any room. If it needs time it returns an awaitable, and the call goes on after it.

A stage is a module with `async run(call, proceed)`. It wraps the rest of a call, within its
timeout, and returns `await proceed(call)`, returns a reply without it, or raises a Refusal.
The same code serves plain and async handlers. For a plain one it runs on the handler's thread,
with no event loop. So it may await only `proceed` and the methods of `call`, and anything that it
shares between calls must be safe to use from several threads. The exceptions are the stages before
`thread`, which always run on the loop.
"""
