"""The `agidb` command. It uses the public API only."""

import click

import agidb
from agidb.cli.options import shared_options
from agidb.cli.program import Program

# A command's code, as "module:name", and its line in `agidb --help`.
COMMANDS = {
    "demo": ("demo:demo", "See it work on a small story, in a temporary store."),
    "observe": ("writing:observe", "Remember a text."),
    "import": ("importing:import_", "Remember what a file, folder or zip holds, once."),
    "export": ("exporting:export", "Write the namespace to a file."),
    "sync": ("exporting:sync", "Exchange changes with other machines, through a folder."),
    "supersede": ("writing:supersede", "Put a new text in an episode's place."),
    "dismiss-update": ("writing:dismiss_update", "Say that a later episode replaces nothing."),
    "recall": ("recalling:recall", "Find the episodes that best answer a cue."),
    "about": ("reading:about", "Show what is known of a person or thing."),
    "history": ("history:history", "Draw how a subject's facts changed over time."),
    "log": ("reading:log", "List episodes, newest first."),
    "inspect": ("reading:inspect", "Show one record in full."),
    "facts": ("curating:facts", "Retract or correct a fact."),
    "concepts": ("curating:concepts", "Alias, merge or split names."),
    "sense": ("sensing:sense", "Remember a text only if it is surprising."),
    "goals": ("goals:goals", "Set, revise and list goals."),
    "beliefs": ("beliefs:beliefs", "Assert, revise and list beliefs."),
    "procedures": ("procedures:procedures", "Learn how to do things, and find out what worked."),
    "pins": ("working:pins", "Pin texts that lead every prompt."),
    "sessions": ("working:sessions", "Start, end and recap sessions."),
    "resume": ("working:resume", "Say where the work was left."),
    "consolidate": ("reflecting:consolidate", "Draw atoms and beliefs from what was said."),
    "semantic": ("reflecting:semantic", "Show the atoms and links that consolidation found."),
    "learned": ("reflecting:learned", "List what the store has learned, and when."),
    "self": ("reflecting:self_model", "Show how the self-vector has drifted."),
    "unlearn": ("forgetting:unlearn", "Forget a concept, a source, a session or some ids."),
    "restore": ("forgetting:restore", "Undo an unlearning."),
    "retention": ("forgetting:retention", "Set how long memories are kept, or erase a namespace."),
    "audit": ("audit:audit", "List or verify the log of what was forgotten."),
    "stats": ("upkeep:stats", "Show the store's size and settings."),
    "check": ("upkeep:check", "Verify the store."),
    "doctor": ("doctor:doctor", "Examine the store in depth, and repair it."),
    "backup": ("upkeep:backup", "Copy the store while it is in use."),
    "compact": ("upkeep:compact", "Give back the space of what was erased."),
    "reindex": ("upkeep:reindex", "Extract facts again, or rebuild the signatures."),
    "mcp": ("serving:mcp", "Serve the store to one assistant, over stdio."),
    "serve": ("serving:serve", "Serve stores to a team, over HTTP."),
    "token": ("tokens:token", "Create, list and revoke the tokens of `serve`."),
    "integrate": ("integrating:integrate", "Install agidb into an assistant's settings."),
    "init": ("integrating:init", "Set a project up for assistants."),
    "hook": ("hooking:hook", "What assistants and Git run at their events."),
    "code": ("code:code", "Index a repository; find callers, dependencies and impact."),
    "bootstrap": ("code:bootstrap", "Seed a project's memory from its docs and commits."),
    "models": ("upkeep:models", "Fetch a model ahead of time."),
    "eval": ("evaluate:evaluate", "Measure quality on a data set."),
}


@click.group(
    "agidb",
    cls=Program,
    lazy_commands=COMMANDS,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@shared_options
@click.version_option(agidb.__version__, message="agidb %(version)s")
def main() -> None:
    """Long-term memory for AI agents. The options below may also follow the command."""
