"""Codex CLI, which speaks OpenAI's Responses API."""

import json
import re
from functools import cached_property

from tests.hosts.session import PROGRAMS, SERVER, Session, Tool

NAMESPACE = f"mcp__{SERVER}"
SETTINGS = """\
model = "{model}"
model_provider = "scripted"

[model_providers.scripted]
name = "scripted"
base_url = "{url}"
wire_api = "responses"

[mcp_servers.{server}]
command = {program}
args = {arguments}
env = {{ {env} }}
cwd = {cwd}
required = true
startup_timeout_sec = 60
default_tools_approval_mode = "approve"
"""


class Codex(Session):
    """The model calls tools as functions."""

    def configure(self, home, url, model, server):
        (home / ".codex").mkdir()
        settings = SETTINGS.format(
            model=model,
            url=url,
            server=SERVER,
            program=json.dumps(server["command"]),
            arguments=json.dumps(server["args"]),
            cwd=json.dumps(server["cwd"]),
            env=", ".join(f"{name} = {json.dumps(value)}" for name, value in server["env"].items()),
        )
        (home / ".codex" / "config.toml").write_text(settings)
        return [PROGRAMS / "codex", "exec", "--skip-git-repo-check", "Go."], {}

    @cached_property
    def tools(self):
        return {
            tool["name"]: Tool(tool["name"], tool["description"], tool["parameters"])
            for tool in self._namespace["tools"]
        }

    @property
    def instructions(self):
        return self._namespace["description"]

    @cached_property
    def _namespace(self):
        offered = self.first_request["tools"]
        if any(tool["type"] == "tool_search" for tool in offered):  # then it must ask for them
            search = {"query": SERVER, "limit": 1000}
            offered = self._send("tool_search_call", execution="client", arguments=search)["tools"]
        (namespace,) = [tool for tool in offered if tool.get("name") == NAMESPACE]
        return namespace

    def call(self, name, arguments):
        call = {"namespace": NAMESPACE, "name": name, "arguments": json.dumps(arguments)}
        return self._text(self._send("function_call", **call))

    def _send(self, kind, **item):
        call_id = f"call_{len(self.request['input'])}"
        request = self.say(
            {"type": "response.created", "response": {"id": call_id}},
            {
                "type": "response.output_item.done",
                "item": {"type": kind, "call_id": call_id, **item},
            },
            {"type": "response.completed", "response": {"id": call_id}},
        )
        return [each for each in request["input"] if each.get("call_id") == call_id][-1]

    def _text(self, item):
        self.received = item["output"]
        if isinstance(self.received, str):
            return self.received
        return "\n".join(part["text"] for part in self.received if "text" in part)


class CodeMode(Codex):
    """The model calls tools from JavaScript, and reads what it prints."""

    @cached_property
    def tools(self):
        prefix = f"{NAMESPACE}__"
        listed = f"ALL_TOOLS.filter(tool => tool.name.startsWith('{NAMESPACE}'))"
        # One at a time, since a long output is cut.
        found = [self._value(f"{listed}[{n}]") for n in range(self._value(f"{listed}.length"))]
        return {
            tool["name"].removeprefix(prefix): Tool(tool["name"], tool["description"], None)
            for tool in found
        }

    def _value(self, expression):
        self.execute(f"text(JSON.stringify({expression}))")
        return json.loads(self.received[-1]["text"])

    @property
    def instructions(self):
        texts = [
            part["text"] for item in self.first_request["input"] for part in item.get("content", [])
        ]
        return re.search(rf"^- {NAMESPACE}(?:: )?(.*)", "\n".join(texts), re.MULTILINE)[1]

    def call(self, name, arguments):
        """Prints the whole result, and so both its halves. `execute` can print less."""
        return self.execute(f"text(await tools.{NAMESPACE}__{name}({json.dumps(arguments)}))")

    def execute(self, javascript):
        return self._text(self._send("custom_tool_call", name="exec", input=javascript))
