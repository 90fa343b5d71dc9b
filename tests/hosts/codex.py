"""Codex CLI, which speaks OpenAI's Responses API."""

import json
import re
import shlex
import subprocess
import tomllib
from functools import cached_property

from tests.hosts.session import PROGRAMS, SERVER, Session, Tool, environment

NAMESPACE = f"mcp__{SERVER}"
SETTINGS_FILE = ".codex/config.toml"
SETTINGS = """\
model = "{model}"
model_provider = "scripted"
mcp_optional_startup_grace_ms = 60000

[model_providers.scripted]
name = "scripted"
base_url = "{url}"
wire_api = "responses"
"""
UNATTENDED = """\
required = true
startup_timeout_sec = 60
default_tools_approval_mode = "approve"
"""


class Codex(Session):
    """The model calls tools as functions."""

    host, unattended = "codex", UNATTENDED

    def configure(self, home, url, model, entry):
        (home / ".codex").mkdir()
        (home / SETTINGS_FILE).write_text(SETTINGS.format(model=model, url=url))
        settings = self.install(home, entry)
        with (home / SETTINGS_FILE).open("a") as file:
            file.write(settings)
        return [PROGRAMS / "codex", "exec", "--skip-git-repo-check", "Go."], {}

    def install(self, home, entry):
        """Gives the settings that add the server."""
        heading, _, rest = entry.partition("\n")
        return f"\n{heading}\n{self.unattended}{rest}"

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


class Plugin(Codex):
    """The server comes in a plugin, from a marketplace in a local folder."""

    def install(self, home, entry):
        server = {"args": [], "env": {}} | tomllib.loads(entry)["mcp_servers"][SERVER]
        market, standard = home / "market", "https://agent-plugins.org/schemas/1.0.0"
        files = {
            ".agents/plugins/marketplace.json": {
                "name": "local",
                "plugins": [{"name": SERVER, "source": {"source": "local", "path": "./plugin"}}],
            },
            "plugin/plugin.json": {"$schema": f"{standard}/plugin.schema.json", "name": SERVER},
            "plugin/mcp.json": {
                "$schema": f"{standard}/mcp.schema.json",
                "mcpServers": {
                    SERVER: {"type": "stdio", "command": "./serve", "env": server["env"]}
                },
            },
        }
        for name, content in files.items():
            (market / name).parent.mkdir(parents=True, exist_ok=True)
            (market / name).write_text(json.dumps(content))
        command = shlex.join([server["command"], *server["args"]])
        serve = market / "plugin" / "serve"
        serve.write_text(f"#!/bin/sh\ncd {shlex.quote(server['cwd'])} && exec {command}\n")
        serve.chmod(0o755)
        for words in (["marketplace", "add", market], ["add", f"{SERVER}@local"]):
            program = [PROGRAMS / "codex", "plugin", *words]
            subprocess.run(program, env=environment(home), check=True, capture_output=True)
        table = f'plugins."{SERVER}@local".mcp_servers.{SERVER}'
        return f'\n[{table}]\ndefault_tools_approval_mode = "approve"\n'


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
