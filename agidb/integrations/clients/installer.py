"""Installing into one client, uninstalling from it, and saying how it stands."""

import os
import shutil
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import agidb
from agidb.integrations.clients import aider, approvals, guidance, servers
from agidb.integrations.clients.files import InstallPlan
from agidb.integrations.clients.hook_settings import HookSettings
from agidb.integrations.clients.launch import Launch
from agidb.integrations.clients.settings import SettingsFile
from agidb.integrations.clients.table import Client
from agidb.integrations.hooks.clients import HOOK_CLIENTS
from agidb.integrations.hooks.events import ProjectMemory

State = Literal["installed", "disabled", "broken", "other server", "not installed", "not found"]


@dataclass(frozen=True, slots=True)
class InstallTarget:
    """A client's settings: the user's, or a project's."""

    client: Client
    project: Path | None = None
    file: Path | None = None
    """In place of the client's usual file."""

    @property
    def path(self) -> Path:
        if found := self.file or self.client.settings_file(self.project):
            return found
        lacks, remedy = ("project", "leave out") if self.project else ("user", "add")
        raise agidb.InputError(f"{self.client.title} has no {lacks} settings; {remedy} --project")

    @property
    def approvals_path(self) -> Path:
        return self.file or approvals.file_of(self.client, self.project, self.path)

    def settings(self, plan: InstallPlan) -> SettingsFile:
        return SettingsFile(plan.file(self.path))

    def hook_settings(self, plan: InstallPlan) -> HookSettings | None:
        if self.client.name not in HOOK_CLIENTS or self.file:
            return None
        return HookSettings(plan, self.client, self.project)


@dataclass(frozen=True, slots=True)
class InstallOptions:
    launch: Launch
    store: str
    hooks: bool = True
    recall: bool = False
    """Whether to recall beside each prompt."""
    update: bool = True
    """False leaves whatever is there already as it is."""
    guidance: bool = True
    approve_reads: bool = False


@dataclass(frozen=True, slots=True)
class Status:
    client: str
    scope: Literal["user", "project"]
    path: Path
    state: State
    command: tuple[str, ...] = ()
    hooks: tuple[str, ...] = ()
    problem: str | None = None


def install(plan: InstallPlan, target: InstallTarget, options: InstallOptions) -> None:
    client, settings = target.client, target.settings(plan)
    if client.name == "aider" and target.project:
        aider.add(
            plan,
            settings,
            ProjectMemory.of(target.project, options.store, **_open_keywords(options)),
        )
        return
    old = servers.entry_in(settings, client)
    by_project = bool(
        target.project or client.follows_project or (old and "--project" in old.words)
    )
    launch = options.launch.inheriting(old.words) if old and old.is_ours else options.launch
    if options.update or not old:
        servers.add(settings, client, launch, by_project)
    elif not old.is_ours or not {*launch.words("mcp")} <= {*old.words}:
        plan.notes.append(
            f"the agidb server in {settings.path} differs, and stays as it is; "
            "`agidb integrate install --project` updates one"
        )
    if not by_project and "namespace" not in launch.options:
        plan.notes.append(f"{client.title} uses the namespace `default`, and no project's memory")
    if options.hooks and (hook_settings := target.hook_settings(plan)):
        hook_settings.add(launch, recall=options.recall, update=options.update)
    if options.guidance and not target.file:
        guidance.add(plan, client, target.project)
    _approve(plan, target, options.approve_reads)
    needs = (client.needs, target.project and client.project_needs)
    plan.notes += [f"left to you: {one}" for one in needs if one]


def lacks_approvals(target: InstallTarget) -> bool:
    """Return whether the client would ask before each recall, and could be told not to."""
    with suppress(agidb.Error, OSError):  # installing reports it
        return approvals.is_possible(target.client) and not approvals.any_in(
            InstallPlan(), target.client, target.approvals_path
        )
    return False


def _approve(plan: InstallPlan, target: InstallTarget, is_asked: bool) -> None:
    client = target.client
    if is_asked and approvals.is_possible(client):
        approvals.add(plan, client, target.approvals_path)
        if target.project:
            plan.notes.append(f"whoever gets {target.approvals_path} gets its approvals too")
    elif is_asked:
        plan.notes.append(f"agidb cannot pre-approve tools in {client.title}; use its own settings")
    elif lacks_approvals(target):
        plan.notes.append(
            f"{client.title} may ask before each recall; --approve-reads lets the tools that only "
            "read run unasked"
        )


def uninstall(plan: InstallPlan, target: InstallTarget) -> None:
    plan.tidy_below = target.project
    if target.client.name == "aider" and target.project:
        aider.remove(plan, target.settings(plan), target.project)
    else:
        if not (entry := servers.entry_in(target.settings(plan), target.client)) or entry.is_ours:
            approvals.remove(plan, target.client, target.approvals_path)
        servers.remove(target.settings(plan), target.client)
        if not target.file:
            guidance.remove(plan, target.client, target.project)
    if hook_settings := target.hook_settings(plan):
        hook_settings.remove()


def status(target: InstallTarget) -> Status:
    client, plan = target.client, InstallPlan()
    scope: Literal["user", "project"] = "project" if target.project else "user"
    place = (client.name, scope, target.path)
    try:
        settings, hook_settings = target.settings(plan), target.hook_settings(plan)
        entry = servers.entry_in(settings, client)
        hooks = hook_settings.installed() if hook_settings else ()
    except (agidb.Error, OSError) as error:
        return Status(*place, "broken", problem=str(error))
    if client.name == "aider" and aider.is_installed(settings):
        return Status(*place, "installed")
    if entry is None:
        present = target.path.exists() or client.is_present(target.project)
        return Status(*place, "not installed" if present else "not found", hooks=hooks)
    if not entry.is_ours:
        return Status(*place, "other server", hooks=hooks)
    if not shutil.which(program := entry.words[0]):
        fault = "is gone; install again" if os.path.isabs(program) else "is not on the PATH"
        return Status(*place, "broken", entry.words, hooks, f"{program} {fault}")
    return Status(*place, "installed" if entry.enabled else "disabled", entry.words, hooks)


def _open_keywords(options: InstallOptions) -> dict[str, Any]:
    keywords: dict[str, Any] = dict(options.launch.options)
    keywords.pop("db", None)
    if key_file := keywords.pop("key-file", None):
        keywords["encryption_key"] = Path(key_file)
    return keywords
