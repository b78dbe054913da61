"""opencode has no hooks in its settings, so a plugin runs them, with the events of Claude Code."""

import json
import re

import agidb
from agidb.integrations.clients.files import PlannedFile
from agidb.integrations.clients.launch import Launch
from agidb.integrations.hooks.clients import OPENCODE

_MARK = "// Written by agidb, which writes it again when it is installed again."
_SETTINGS = re.compile(r"^const HOOKS = (\{.*\})$", re.MULTILINE)

_PLUGIN = """
import { spawn } from "node:child_process"

export const Agidb = async ({ client, directory }) => {
  const contexts = new Map() // by session
  const transcripts = new Map()
  let captured = Promise.resolve()

  const log = (error) =>
    void client.app.log({ body: { service: "agidb", level: "error", message: `${error}` } })

  // It gives the hook's output. A hook that cannot run must not stop the assistant.
  const run = (name, session_id, fields) =>
    new Promise((done) => {
      if (!HOOKS[name]) return done("")
      const [program, ...words] = HOOKS[name]
      const options = { cwd: directory, stdio: ["pipe", "pipe", "ignore"], windowsHide: true }
      const child = spawn(program, words, options)
      let output = ""
      child.stdout.setEncoding("utf8").on("data", (text) => (output += text))
      child.on("close", () => done(output.trim()))
      child.on("error", (error) => (log(error), done("")))
      child.stdin.on("error", () => {})
      const event = { hook_event_name: name, session_id, cwd: directory, ...fields }
      child.stdin.end(JSON.stringify(event))
    })

  const capture = async (id) => {
    const { data: info } = await client.session.get({ path: { id } })
    if (!info || info.parentID) return
    const { data: messages } = await client.session.messages({ path: { id } })
    transcripts.set(id, { info, messages })
    await run("Stop", id, { transcript: transcripts.get(id) })
  }

  return {
    "experimental.chat.system.transform": async ({ sessionID }, { system }) => {
      if (!sessionID) return
      if (!contexts.has(sessionID)) contexts.set(sessionID, run("SessionStart", sessionID))
      const context = await contexts.get(sessionID)
      if (context) system.push(context)
    },
    "chat.message": async ({ sessionID }, { parts }) => {
      const typed = parts.filter((part) => part.type === "text" && !part.synthetic)
      if (!typed.length) return
      const prompt = typed.map((part) => part.text).join("\\n")
      const text = await run("UserPromptSubmit", sessionID, { prompt })
      if (text) parts.push({ ...typed[0], id: `${typed[0].id}m`, text, synthetic: true })
    },
    "tool.execute.after": async ({ tool, sessionID, args }, result) => {
      if (tool !== "bash") return
      const text = await run("PostToolUse", sessionID, { tool_input: args, tool_response: result })
      if (text) result.output += `\\n\\n${text}`
    },
    event: async ({ event }) => {
      const id = event.properties?.sessionID
      if (event.type === "session.compacted") contexts.delete(id)
      if (event.type === "session.idle") captured = captured.then(() => capture(id)).catch(log)
    },
    dispose: async () => {
      await captured
      for (const [id, transcript] of transcripts) await run("SessionEnd", id, { transcript })
    },
  }
}
"""


def installed(file: PlannedFile) -> tuple[str, ...]:
    found = _SETTINGS.search(file.text or "") if _is_ours(file) else None
    return tuple(event for event in OPENCODE.events if found and f'"{event}": [' in found[1])


def add(file: PlannedFile, launch: Launch, *, recall: bool, fallback: bool, update: bool) -> None:
    if file.text is not None and not _is_ours(file):
        raise agidb.ConflictError(f"{file.path} is not agidb's plugin; rename or remove it first")
    had_recall = OPENCODE.event_of("prompt") in installed(file)
    if file.text is None or update or (recall and not had_recall):
        flags = [*["--fallback"] * fallback, "--client", OPENCODE.name]
        commands = {
            event: launch.words("hook", hook, *flags)
            for event, hook in OPENCODE.events.items()
            if recall or had_recall or hook != "prompt"
        }
        file.text = f"{_MARK}\nconst HOOKS = {json.dumps(commands)}\n{_PLUGIN}"


def remove(file: PlannedFile) -> None:
    if _is_ours(file):
        file.text = None


def _is_ours(file: PlannedFile) -> bool:
    return (file.text or "").startswith(_MARK)
