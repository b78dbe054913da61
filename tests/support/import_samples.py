"""Small exports in other programs' shapes, and ways to import them."""

import io
import json
import zipfile

import agidb

T = 1741944600  # 2025-03-14T09:30Z


def store_in(folder):
    return agidb.open(folder / "store", encoder="lexical", timezone="UTC")


def save(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    text = content if isinstance(content, str | bytes) else json.dumps(content)
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return path


def saved_and_imported(db, folder, content, name="chat.jsonl", **keywords):
    return db.import_from(save(folder / name, content), **keywords)


def lines(records):
    return "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records)


def zipped(files):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content if isinstance(content, str) else json.dumps(content))
    return buffer.getvalue()


def current(db):
    return [episode.text for episode in db.between() if not episode.superseded_by]


def counts(report):
    return report.added, report.superseded, report.already_stored, len(report.skipped)


def chatgpt(id="c1", title="Trip"):
    def node(parent, role, *parts, at=T, kind="text", **more):
        content = {"content_type": kind, "parts": list(parts)}
        message = {"author": {"role": role}, "create_time": at, "content": content, **more}
        return {"parent": parent, "message": message}

    image = {"content_type": "image_asset_pointer"}
    mapping = {
        "root": {"parent": None, "message": None},
        "s": node("root", "system", "Be kind"),
        "u": node("s", "user", image, "I live in Lisbon", kind="multimodal_text"),
        "old": node("u", "assistant", "A reply that was regenerated"),
        "call": node("u", "assistant", "search('Lisbon')", recipient="browser"),
        "a": node("call", "assistant", "Lovely", at=T + 60.5, recipient="all"),
    }
    return {"id": id, "title": title, "create_time": T, "mapping": mapping, "current_node": "a"}


def claude_ai():
    blocks = [{"type": "thinking", "thinking": "Hmm"}, {"type": "text", "text": "Lovely"}]
    turns = [
        {"uuid": "1", "sender": "human", "text": "I live in Lisbon", "content": []},
        {"uuid": "2", "sender": "assistant", "text": "Hmm Lovely", "content": blocks},
    ]
    turns[1]["created_at"] = "2025-03-14T09:31:00.500000Z"
    return {"uuid": "c1", "name": "Trip", "created_at": "2025-03-14T09:30Z", "chat_messages": turns}


def claude_code(prompt="I live in Lisbon"):
    def line(uuid, role, content, at):
        message, at = {"role": role, "content": content}, f"2025-03-14T09:{at}Z"
        return {"type": role, "uuid": uuid, "sessionId": "c1", "timestamp": at, "message": message}

    return [
        {"type": "summary", "summary": "Trip", "leafUuid": "2"},
        line("1", "user", prompt, "30:00"),
        line("t", "user", [{"type": "tool_result", "content": "ok"}], "30:30"),
        line("2", "assistant", [{"type": "text", "text": "Lovely"}], "31:00.5"),
    ]


def mcp_memory(*observations):
    return [
        {"type": "entity", "name": "Ana", "entityType": "person", "observations": observations},
        {"type": "relation", "from": "Ana", "to": "Acme", "relationType": "works_at"},
    ]


def mem0(text="Likes tea", updated_at=None):
    times = {"created_at": "2025-03-14T02:30:00-07:00", "updated_at": updated_at}
    item = {"id": "m1", "memory": text, "user_id": "ana", "metadata": {"topic": "food"}, **times}
    relation = {"source": "ana", "relationship": "works_at", "target": "acme"}
    return {"results": [item], "relations": [relation]}


def observation(guid, text, *replaces):
    refs = json.dumps(replaces) if replaces else None
    fields = {"project": "shop", "concepts": '["db"]', "created_at_epoch": T * 1000}
    return {"guid": guid, "narrative": text, "supersedes_refs": refs, **fields}


def edge(**more):
    ends = {"source": "Shop", "relation": "USES", "target": "Redis"}
    return {"kind": "edge", **ends, "is_active": 1, "valid_from": "2025-01-01 10:00:00", **more}
