"""A chat with long-term memory, against any OpenAI-compatible endpoint.

python chat.py http://localhost:11434/v1 llama3.2    # a key, if one is needed, in OPENAI_API_KEY
"""

import json
import os
import sys
import uuid

import agidb
from agidb.extractors import ChatEndpoint

MAX_PLANS, MAX_TURNS = 5, 12


def coming_up(db: agidb.Engine) -> str:
    """List the next plans. Stored text goes in as JSON, so that it cannot pose as a heading."""
    lines = [
        f"- [{plan.start:%a %Y-%m-%d}{', may have changed' * bool(plan.updated_by)}] "
        + ", then ".join(json.dumps(one.text[:200]) for one in (*plan.moved_from, plan))
        for plan in db.agenda()[:MAX_PLANS]
    ]
    return "\n".join(["Coming up:", *lines]) if lines else ""


def prompt_for(db: agidb.Engine, message: str, turns: list[str]) -> str:
    parts = [
        "You are a helpful assistant with a memory. Answer the user's last message.",
        db.profile(token_budget=600).to_prompt(),  # what is true of the user now
        coming_up(db),
        db.recall(message, token_budget=900).to_prompt(),  # preferences, then dated memories
        "\n".join([*turns[-MAX_TURNS:], f"user: {json.dumps(message)}"]),
    ]
    return "\n\n".join(filter(None, parts))


def chat(db: agidb.Engine, model: ChatEndpoint) -> None:
    session, turns = uuid.uuid4().hex, []
    for message in filter(None, map(str.strip, sys.stdin)):
        prompt = prompt_for(db, message, turns)  # first, or the message would recall itself
        said = db.observe(message, speaker="user", session_id=session)
        for earlier in db.facts.changes(said).may_replace:
            print(f"(this may replace: {earlier.text})")
        try:
            reply = model(prompt)
        except agidb.ExtractorError as error:
            print(f"(no reply: {error})", file=sys.stderr)
            continue
        print(reply, flush=True)
        db.observe(reply, speaker="assistant", session_id=session)
        turns += [f"user: {json.dumps(message)}", f"assistant: {json.dumps(reply)}"]


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    endpoint = ChatEndpoint(sys.argv[1], sys.argv[2], api_key=os.environ.get("OPENAI_API_KEY"))
    with agidb.open("chat.agidb", background=True) as memory:
        chat(memory, endpoint)
