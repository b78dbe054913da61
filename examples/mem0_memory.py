"""A mem0 program on agidb. It needs nothing else installed."""

from agidb.integrations.mem0 import Memory  # was: from mem0 import Memory

# "lexical" needs no model. `Memory()` searches by meaning too.
store = {"provider": "agidb", "config": {"path": "mem0.agidb", "encoder": "lexical"}}

with Memory.from_config({"vector_store": store}) as memory:
    memory.add("I take my coffee black", user_id="ben")
    added = memory.add("I take my coffee with oat milk", user_id="ana", metadata={"topic": "food"})
    memory.update(added["results"][0]["id"], "I take my coffee with soy milk")
    for found in memory.search("coffee", filters={"user_id": "ana"})["results"]:
        print(found["memory"], found["metadata"])
    memory.delete_all(user_id="ana")
