"""A stdio server in a program that has set up OpenTelemetry. Its tool `spans` gives the spans."""

import json
import sys
from dataclasses import replace

from opentelemetry import trace
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter

from tests.support.specs import contract_of, spec_of
from toolcast.runtime import NotFoundError, serve

exporter, tracer = InMemorySpanExporter(), trace.get_tracer("handlers")


class Tools:
    def __init__(self):
        provider = TracerProvider()
        provider.add_span_processor(SimpleSpanProcessor(exporter))
        trace.set_tracer_provider(provider)

    def plain(self, args, ctx):
        tracer.start_span("own").end()
        return ctx.upstream.get("/things").json()

    async def waiting(self, args, ctx):
        tracer.start_span("own").end()
        return (await ctx.upstream.get("/things")).json()

    def resource_page(self, args, ctx):
        raise NotFoundError if args.name == "absent" else RuntimeError

    prompt_review = resource_page

    def spans(self, args, ctx):
        return {"spans": [json.loads(span.to_json()) for span in exporter.get_finished_spans()]}


tools = {name: {"effect": "read"} for name in ("plain", "waiting", "spans")}
name = {"input": {"name": {"type": "string"}}}
others = {"resources": {"page": name | {"uri": "a://{name}"}}, "prompts": {"review": name}}
spec = spec_of(tools, **others, upstream={"url": sys.argv[1], "query": {"key": "hush"}})
serve(replace(contract_of(spec), handlers="__main__:Tools"), [])
