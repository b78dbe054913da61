"""Setting a whole project up, and undoing that."""

from collections.abc import Iterable
from pathlib import Path

import agidb
from agidb.integrations.clients import blocks, git_hook, guidance, installer
from agidb.integrations.clients.files import InstallPlan
from agidb.integrations.clients.installer import InstallOptions, InstallTarget
from agidb.integrations.clients.table import CLIENTS, Client
from agidb.integrations.project import repository_of


def root_of(folder: Path) -> Path:
    folder = folder.resolve()
    repository = repository_of(folder)
    # A home folder that is a repository of dotfiles is not what anyone means.
    if repository and repository.root != Path.home().resolve():
        return repository.root
    if folder == Path.home().resolve():
        raise agidb.InputError("the home folder is no project; run this in a project's folder")
    return folder


def set_up(plan: InstallPlan, root: Path, named: Iterable[Client], options: InstallOptions) -> None:
    """Set up Claude Code, the named clients, and those whose files the project has."""
    wanted = {"claude-code", *(client.name for client in named)}
    clients = [one for one in CLIENTS if one.name in wanted or one.is_present(root)]
    for client in clients:
        if client.project_file:
            installer.install(plan, InstallTarget(client, root), options)
        else:
            if client.rule_file and options.guidance:
                guidance.add(plan, client, root)
            plan.notes.append(f"{client.title} needs `agidb integrate install {client.name}` too")
    for name in guidance.INSTRUCTION_FILES * options.guidance:
        blocks.append(plan.file(root / name), guidance.INSTRUCTIONS, blocks.MARKDOWN)
    guidance.add_own(plan, root, guidance.commands())
    repository = repository_of(root)
    if options.hooks and repository and repository.root == root:
        git_hook.add(plan, repository, options.launch)
    elif options.hooks:
        plan.notes.append("this is no Git repository; after `git init`, run `agidb init` again")


def take_down(plan: InstallPlan, root: Path) -> None:
    """Undo the set-up. Memories stay, and so does a file that the user has edited."""
    for client in CLIENTS:
        if client.project_file:
            installer.uninstall(plan, InstallTarget(client, root))
        elif client.rule_file:
            guidance.remove(plan, client, root)
    for name in guidance.INSTRUCTION_FILES:
        blocks.remove(plan.file(root / name), blocks.MARKDOWN, empty="")
    if (repository := repository_of(root)) and repository.root == root:
        git_hook.remove(plan, repository)
    guidance.remove_own(plan, root, guidance.commands())
