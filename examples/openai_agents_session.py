"""An agent whose conversation persists. Needs `pip install "agidb[openai-agents]"`."""

import asyncio

from agents import Agent, Runner, set_tracing_disabled
from agents.testing import ScriptedModel, assistant_message

import agidb
from agidb.integrations.openai_agents import AgidbSession

set_tracing_disabled(True)
model = ScriptedModel([[assistant_message("Noted.")], [assistant_message("Try the river walk.")]])
agent = Agent(name="Guide", model=model)  # a scripted stand-in for a real model

# "lexical" needs no model. Leave it out to search by meaning too.
with agidb.open("agents.agidb", encoder="lexical") as db:
    session = AgidbSession("trip", db)
    for message in ("I live in Lisbon", "Any ideas for Sunday?"):
        print(asyncio.run(Runner.run(agent, message, session=session)).final_output)
    print("Recalled:", db.recall("Where do I live?").matches[0].text)
