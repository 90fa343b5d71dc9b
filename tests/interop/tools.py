import asyncio

from fixtures_contract import models

from toolcast.runtime import Audio, File, Image, Message

IMAGE = Image(b"\x89PNG\r\n\x1a\n", "image/png")
FILE = File("A file.", "text/plain")


def giving(result):
    return lambda self, args, ctx: result


def asking(*keys):
    return lambda self, args, ctx: f"state-ok: {[ctx.ask(key) for key in keys]}"


def after(seconds, handler):
    async def later(self, args, ctx):
        await asyncio.sleep(seconds)
        return handler(self, args, ctx)

    return later


class Tools:
    test_simple_text = mirrored_header = json_schema_2020_12_tool = giving("Some text.")
    test_image_content = giving(IMAGE)
    test_audio_content = giving(Audio(b"RIFF", "audio/wav"))
    test_embedded_resource = giving(FILE)
    test_multiple_content_types = giving(["Some text.", IMAGE, FILE])
    test_input_required_result_elicitation = asking("user_name")
    test_input_required_result_request_state = asking("confirm")
    test_input_required_result_tampered_state = asking("confirm")
    test_input_required_result_multi_round = asking("step1", "step2")
    test_elicitation = asking("who")
    test_elicitation_sep1034_defaults = test_elicitation_sep1330_enums = asking("form")
    confirm_delete = after(0.7, asking("sure"))
    multi_input = after(0.7, asking("first", "second"))
    protocol_error_job = after(0.1, lambda *_: 1 / 0)
    resource_binary = giving(IMAGE.data)
    prompt_test_prompt_with_image = giving([IMAGE, "Describe it."])
    prompt_test_input_required_result_prompt = asking("user_context")

    def test_error_handling(self, args, ctx):
        raise models.OnPurposeError

    failing_job = after(1, test_error_handling)

    def test_tool_with_task(self, args, ctx):
        return {"name": ctx.ask("user_name").name}

    def greet(self, args, ctx):
        return f"Hello, {args.name}!"

    async def slow_compute(self, args, ctx):
        await asyncio.sleep(args.seconds)
        return f"Computed {args.label}."

    async def test_tool_with_progress(self, args, ctx):
        for done in (0, 50, 100):
            ctx.progress(done, 100)
            await asyncio.sleep(0.05)
        return "Done."

    def resource_data(self, args, ctx):
        return {"id": args.id}

    def prompt_test_prompt_with_embedded_resource(self, args, ctx):
        resource = {"uri": args.resource_uri, "mimeType": "text/plain", "text": "A resource."}
        return Message("user", {"type": "resource", "resource": resource})
