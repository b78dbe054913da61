"""A LangGraph graph with a lasting memory. Needs `pip install "agidb[langgraph]" langgraph`."""

from typing import TypedDict
from uuid import uuid4

from langgraph.graph import START, StateGraph
from langgraph.runtime import Runtime

import agidb
from agidb.integrations.langgraph import AgidbStore


class Turn(TypedDict, total=False):
    user: str
    message: str
    reply: str


def respond(turn: Turn, runtime: Runtime) -> Turn:
    memories = ("memories", turn["user"])
    if not turn["message"].endswith("?"):
        runtime.store.put(memories, str(uuid4()), {"text": turn["message"]})
        return {"reply": "Noted."}
    found = runtime.store.search(memories, query=turn["message"], limit=1)
    return {"reply": f"You told me: {found[0].value['text']}" if found else "I don't know."}


# "lexical" needs no model. Leave it out to search by meaning too.
with agidb.open("langgraph.agidb", encoder="lexical") as db:
    graph = StateGraph(Turn).add_node(respond).add_edge(START, "respond")
    app = graph.compile(store=AgidbStore(db))
    for message in ("I am allergic to peanuts", "My dog is Biscuit", "What am I allergic to?"):
        print(app.invoke({"user": "ana", "message": message})["reply"])
