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
            plan.notes.append(f"{client.title} needs `agidb integrate install {client.name}` too")
    for name in guidance.INSTRUCTION_FILES:
        blocks.append(plan.file(root / name), guidance.INSTRUCTIONS, blocks.MARKDOWN)
    for name, text in guidance.own_files(clients).items():
        if any(folder.is_file() for folder in (root / name).parents):  # the older `.clinerules`
            plan.notes.append(f"{name} was left out, since a file has its folder's name")
        elif (file := plan.file(root / name)).text is None:
            file.text = text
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
    for name in guidance.INSTRUCTION_FILES:
        blocks.remove(plan.file(root / name), blocks.MARKDOWN, empty="")
    if (repository := repository_of(root)) and repository.root == root:
        git_hook.remove(plan, repository)
    for name, text in guidance.own_files(CLIENTS).items():
        if (file := plan.file(root / name)).text == text:
            file.text = None
        elif file.text is not None:
            plan.notes.append(f"{name} has been edited, so it stays")
