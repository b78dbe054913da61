"""Whose an episode is, where an adapter keeps many people's in one namespace."""

from agidb._context import Context
from agidb._store.tables.episodes import EpisodeRow


def owner_of(row: EpisodeRow) -> object:
    """Equal for episodes of one person. None for those that no adapter has set apart."""
    if row.source not in ("mem0", "openai-agents", "langgraph"):
        return None
    fields = row.parsed_metadata()
    if isinstance(address := fields.get("langgraph_item"), list):
        return address[:-1]  # its namespace, without the key
    scope = fields.get("agent_id"), fields.get("run_id")
    return fields.get("user_id") or (scope if any(scope) else None)


def person_of(context: Context, row: EpisodeRow, owner: object) -> object:
    """Whom its "I" stands for: the speaker "user" is its owner, if it has one."""
    person = context.first_person(row.speaker)
    return owner if owner and person == context.user else person
