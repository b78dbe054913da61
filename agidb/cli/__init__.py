"""The `agidb` command. It uses the public API only."""

import click

import agidb
from agidb.cli.options import shared_options
from agidb.cli.program import Program

# The headings of `agidb --help`. A command has its "file:function" in commands/, and its help line.
SECTIONS = {
    "Everyday": {
        "demo": ("demo:demo", "See it work on a small story, in a temporary store."),
        "observe": ("observe:observe", "Remember a text."),
        "recall": ("recall:recall", "Find the episodes that best answer a cue."),
        "import": ("import_export:import_", "Remember what a file, folder or zip holds, once."),
        "profile": ("profile:profile", "Show what is true now of the user, or of a person."),
        "about": ("facts:about", "Show what is known of a person or thing."),
        "history": ("facts:history", "Draw how a subject's facts changed over time."),
        "agenda": ("agenda:agenda", "List what is coming up, soonest first."),
        "log": ("log:log", "List episodes, newest first."),
        "inspect": ("log:inspect", "Show one record in full."),
    },
    "Correct and forget": {
        "supersede": ("observe:supersede", "Put a new text in an episode's place."),
        "dismiss-update": ("observe:dismiss_update", "Say that a later episode replaces nothing."),
        "facts": ("facts:facts", "Retract or correct a fact."),
        "concepts": ("facts:concepts", "Alias, merge or split names."),
        "unlearn": ("unlearn:unlearn", "Forget a concept, a source, a session or some ids."),
        "restore": ("unlearn:restore", "Undo an unlearning."),
        "retention": ("unlearn:retention", "Set how long memories are kept, or erase a namespace."),
        "audit": ("audit:audit", "List or verify the log of what was forgotten."),
    },
    "Goals, beliefs and sessions": {
        "goals": ("goals:goals", "Set, revise and list goals."),
        "beliefs": ("beliefs:beliefs", "Assert, revise and list beliefs."),
        "procedures": (
            "procedures:procedures",
            "Learn how to do things, and find out what worked.",
        ),
        "pins": ("pins:pins", "Pin texts that lead every prompt."),
        "sessions": ("sessions:sessions", "Start, end and recap sessions."),
        "resume": ("sessions:resume", "Say where the work was left."),
    },
    "Learning": {
        "sense": ("sense:sense", "Remember a text only if it is surprising."),
        "consolidate": ("consolidate:consolidate", "Draw atoms and beliefs from what was said."),
        "semantic": ("consolidate:semantic", "Show the atoms and links that consolidation found."),
        "learned": ("consolidate:learned", "List what the store has learned, and when."),
        "self": ("consolidate:self_model", "Show how the self-vector has drifted."),
    },
    "Assistants and code": {
        "integrate": ("integrate:integrate", "Install agidb into an assistant's settings."),
        "init": ("integrate:init", "Set a project up for assistants."),
        "bootstrap": ("code:bootstrap", "Seed a project's memory from its docs and commits."),
        "code": ("code:code", "Index a repository; find callers, dependencies and impact."),
        "mcp": ("serve:mcp", "Serve the store to one assistant, over stdio."),
        "hook": ("hook:hook", "What assistants and Git run at their events."),
    },
    "Sharing": {
        "export": ("import_export:export", "Write the namespace to a file."),
        "sync": ("import_export:sync", "Exchange changes with other machines, through a folder."),
        "serve": ("serve:serve", "Serve stores to a team, over HTTP."),
        "token": ("token:token", "Create, list and revoke the tokens of `serve`."),
    },
    "Maintenance": {
        "stats": ("maintenance:stats", "Show the store's size and settings."),
        "check": ("maintenance:check", "Verify the store."),
        "doctor": ("maintenance:doctor", "Examine the store in depth, and repair it."),
        "backup": ("maintenance:backup", "Copy the store while it is in use."),
        "refine": ("import_export:refine", "Finish an import that can already be searched."),
        "compact": ("maintenance:compact", "Give back the space of what was erased."),
        "reindex": ("maintenance:reindex", "Extract facts again, or rebuild the signatures."),
        "key": ("encryption:key", "Create, change and rotate encryption keys."),
        "encrypt": ("encryption:encrypt", "Encrypt a plain store."),
        "decrypt": ("encryption:decrypt", "Make an encrypted store plain."),
        "models": ("maintenance:models", "Fetch a model ahead of time."),
        "eval": ("eval:evaluate", "Measure quality on a data set."),
    },
}


@click.group(
    "agidb",
    cls=Program,
    sections=SECTIONS,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@shared_options
@click.version_option(agidb.__version__, message="agidb %(version)s")
def main() -> None:
    """Long-term memory for AI agents. The options below may also follow the command."""
