"""Gemini CLI, which speaks the Gemini API."""

import json
import re

from tests.hosts.session import PROGRAMS, SERVER, Session, Tool

PREFIX = f"mcp_{SERVER}_"
INSTRUCTIONS = re.compile(
    r"start of server instructions\]---\n(.*)\n---\[end of server instructions", re.DOTALL
)


class Gemini(Session):
    host = "gemini-cli"

    def configure(self, home, url, model, entry):
        settings = json.loads(entry)
        settings["mcpServers"][SERVER]["trust"] = True
        settings |= {
            "security": {
                "auth": {"selectedType": "gemini-api-key"},
                "folderTrust": {"enabled": False},
            },
            "privacy": {"usageStatisticsEnabled": False},
            "model": {"disableLoopDetection": True},  # it would put questions of its own
        }
        (home / ".gemini").mkdir()
        (home / ".gemini" / "settings.json").write_text(json.dumps(settings))
        variables = {"GEMINI_API_KEY": "none", "GOOGLE_GEMINI_BASE_URL": url}
        return [PROGRAMS / "gemini", "-m", model, "-p", "Go."], variables

    @property
    def tools(self):
        return {
            tool["name"].removeprefix(PREFIX): Tool(
                tool["name"], tool["description"], tool["parametersJsonSchema"]
            )
            for tool in self.first_request["tools"][0]["functionDeclarations"]
            if tool["name"].startswith(PREFIX)
        }

    @property
    def instructions(self):
        found = INSTRUCTIONS.search(self.first_request["contents"][0]["parts"][0]["text"])
        return found[1] if found else ""

    def call(self, name, arguments):
        call = {"functionCall": {"name": PREFIX + name, "args": arguments}}
        content = {"role": "model", "parts": [call]}
        request = self.say({"candidates": [{"content": content, "finishReason": "STOP"}]})
        self.received = request["contents"][-1]["parts"]
        return "\n".join(self.received[0]["functionResponse"]["response"].values())
