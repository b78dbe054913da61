"""The four real assistants: how each is pointed at the scripted model, and what its tools are."""

import json
import os
import platform
import shutil
import sys
from itertools import count
from pathlib import Path

import sandbox

import agidb

VARIABLE = "REAL_CLIENTS"
PINNED = json.loads((Path(__file__).parents[1] / "clients/package.json").read_text())[
    "dependencies"
]

_CPU = {"x86_64": "x64", "aarch64": "arm64"}.get(platform.machine())
_ports = count(8700)  # also what keeps the ids of one run apart from another's


class RealClient:
    name = package = program = recall_tool = ""
    transcripts = "none"

    def __init__(self, home, project):
        self.home, self.project, self.port = home, project, next(_ports)
        self.url = f"http://127.0.0.1:{self.port}"

    def installed(self):
        """Return the pinned copy that npm put in the named folder. The PATH is never searched."""
        modules = Path(os.environ[VARIABLE]).resolve() / "node_modules"
        version = json.loads((modules / self.package / "package.json").read_text())["version"]
        assert version == PINNED[self.package], f"install tests/clients/package.json in {modules}"
        (program,) = modules.glob(self.program)
        return [shutil.which("node"), program] if program.suffix == ".js" else [program]

    def chat(self, prompt, *steps):
        """Run one session, and return the text of each request that the model got."""
        arguments, variables = self.prepare(prompt)
        done = self.run([*self.installed(), *arguments], variables, steps)
        assert (done["status"], len(done["requests"])) == (0, len(steps)), done["output"]
        return [json.dumps(request, ensure_ascii=False) for request in done["requests"]]

    def run(self, command, variables, steps=()):
        (self.home / "tmp").mkdir(exist_ok=True)
        basics = {
            "HOME": self.home,
            "TMPDIR": self.home / "tmp",
            "PATH": f"{Path(sys.executable).parent}:/usr/bin:/bin",
            "PYTHONPATH": Path(agidb.__file__).parents[1],
            "SHELL": "/bin/bash",
            "LANG": "C.UTF-8",
        }
        return sandbox.run(command, self.project, basics | variables, self.port, steps)

    def add_settings(self, name, settings):
        path = self.home / name
        path.write_text(json.dumps(json.loads(path.read_text()) | settings))

    def offer(self):
        """Return what shows, in a request, that agidb's tools are there."""
        return self.recall_tool

    def recall(self, cue):
        return [(self.recall_tool, {"cue": cue})]


class ClaudeCode(RealClient):
    name, package = "claude-code", "@anthropic-ai/claude-code"
    program, recall_tool = f"{package}-linux-{_CPU}/claude", "mcp__agidb__recall"
    transcripts = ".claude/projects/*/*.jsonl"

    def prepare(self, prompt):
        off = ("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "DISABLE_TELEMETRY")
        off += ("DISABLE_ERROR_REPORTING", "DISABLE_AUTOUPDATER")
        variables = {"ANTHROPIC_BASE_URL": self.url, "ANTHROPIC_API_KEY": "dummy"}
        allowed = ["--allowedTools", "Bash,Write", "--permission-mode", "acceptEdits"]
        return ["-p", prompt, *allowed], variables | dict.fromkeys(off, 1)

    def shell(self, command):
        return "Bash", {"command": command}

    def write(self, name, text):
        return "Write", {"file_path": str(self.project / name), "content": text}

    def recall(self, cue):
        return [("ToolSearch", {"query": f"select:{self.recall_tool}"}), *super().recall(cue)]


class Codex(RealClient):
    name, package = "codex", "@openai/codex"
    program, recall_tool = f"{package}-linux-{_CPU}/vendor/*/bin/codex", "mcp__agidb__recall"
    transcripts = ".codex/sessions/**/*.jsonl"

    def prepare(self, prompt):
        provider = f'name="mock",base_url="{self.url}/v1",env_key="MOCK_KEY",wire_api="responses"'
        settings = (
            'model_provider="mock"',
            f"model_providers.mock={{{provider}}}",
            "check_for_update_on_startup=false",
            "analytics.enabled=false",
            "features.plugins=false",
        )
        flags = [word for setting in settings for word in ("-c", setting)]
        self._trust_hooks(flags)
        return ["exec", *flags, "--sandbox", "workspace-write", prompt], {"MOCK_KEY": "dummy"}

    def _trust_hooks(self, flags):
        """Do what the user does in /hooks: record the hash that Codex shows for each hook."""
        asked = (
            {
                "id": 1,
                "method": "initialize",
                "params": {"clientInfo": {"name": "t", "version": "1"}},
            },
            {"id": 2, "method": "hooks/list", "params": {"cwds": [str(self.project)]}},
        )
        command = [*self.installed(), "app-server", *flags]
        ask = [sys.executable, "-c", _ASK, "\n".join(map(json.dumps, asked)), *command]
        listed = json.loads(self.run(ask, {})["output"])["result"]["data"][0]
        with (self.home / ".codex/config.toml").open("a") as file:
            for hook in listed["hooks"]:
                if hook["trustStatus"] != "trusted":
                    file.write(f"\n[hooks.state.{json.dumps(hook['key'])}]\n")
                    file.write(f'trusted_hash = "{hook["currentHash"]}"\n')

    def offer(self):
        return "- mcp__agidb"  # it lists the server, and each tool on demand

    def shell(self, command):
        return "exec_command", {"cmd": command, "login": False}

    def write(self, name, text):
        return "apply_patch", f"*** Begin Patch\n*** Add File: {name}\n+{text}\n*** End Patch"


_ASK = """
import json, subprocess as s, sys
with s.Popen(sys.argv[2:], stdin=s.PIPE, stdout=s.PIPE, stderr=s.DEVNULL, text=True) as server:
    print(sys.argv[1], file=server.stdin, flush=True)
    print(next(line for line in server.stdout if json.loads(line).get("id") == 2))
    server.terminate()
"""


class GeminiCli(RealClient):
    name, package = "gemini", "@google/gemini-cli"
    program, recall_tool = f"{package}/bundle/gemini.js", "mcp_agidb_recall"
    transcripts = ".gemini/tmp/*/chats/*.jsonl"

    def prepare(self, prompt):
        settings = {
            "security": {"auth": {"selectedType": "gemini-api-key"}},
            "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
            "privacy": {"usageStatisticsEnabled": False},
            "telemetry": {"enabled": False},
        }
        self.add_settings(".gemini/settings.json", settings)
        variables = {
            "GEMINI_API_KEY": "dummy",
            "GOOGLE_GEMINI_BASE_URL": self.url,
            "GEMINI_CLI_TRUST_WORKSPACE": "true",
            "GEMINI_CLI_NO_RELAUNCH": "true",
        }
        return ["-m", "gemini-2.5-pro", "--approval-mode", "yolo", "-p", prompt], variables

    def shell(self, command):
        return "run_shell_command", {"command": command}

    def write(self, name, text):
        return "write_file", {"file_path": str(self.project / name), "content": text}


class Opencode(RealClient):
    name, package = "opencode", "opencode-ai"
    program, recall_tool = f"opencode-linux-{_CPU}/bin/opencode", "agidb_recall"

    def prepare(self, prompt):
        provider = {
            "npm": "@ai-sdk/openai-compatible",
            "options": {"baseURL": f"{self.url}/v1", "apiKey": "dummy"},
            "models": {"scripted": {}},
        }
        settings = {"provider": {"mock": provider}, "model": "mock/scripted", "share": "disabled"}
        self.add_settings(".config/opencode/opencode.json", settings)
        off = ("AUTOUPDATE", "MODELS_FETCH", "DEFAULT_PLUGINS", "LSP_DOWNLOAD")
        variables = {f"OPENCODE_DISABLE_{name}": 1 for name in off}
        return ["run", prompt], variables | {"npm_config_offline": "true"}

    def shell(self, command):
        return "bash", {"command": command, "description": "Run it"}

    def write(self, name, text):
        return "write", {"filePath": str(self.project / name), "content": text}


CLIENTS = (ClaudeCode, Codex, GeminiCli, Opencode)
