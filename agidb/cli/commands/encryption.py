"""`key`, `encrypt` and `decrypt`."""

from pathlib import Path

import click

import agidb
from agidb.cli import output
from agidb.cli.options import key_file, plain_options, project_folder, store_path
from agidb.cli.output import dim, say
from agidb.cli.stores import store_key

_file = click.Path(path_type=Path)
_passphrase = click.option(
    "--passphrase", is_flag=True, help="Ask for a passphrase, in place of a key file."
)


@click.command()
@_passphrase
@plain_options
def encrypt(passphrase: bool) -> None:
    """Encrypt the store with --key-file's key, whole or not at all. Nothing may have it open."""
    from agidb.integrations.hooks import context_file

    new = _one_of(key_file(), passphrase, "--key-file") if passphrase else key_file()
    found = agidb.encryption.encrypt(store_path(), new)
    _report(found, f"Encrypted {found.path}. Without its {found.opened_by}, nothing can open it.")
    context_file.refresh_if_from(store_path(), project_folder(), key_file())
    output.warn(
        "plain text may remain in earlier backups, exports and vaults, in snapshots and freed "
        "blocks of the disk, and in Aider's context file in other projects; "
        "run `agidb integrate install --key-file FILE` for assistants"
    )


@click.command()
@plain_options
def decrypt() -> None:
    """Make the store a plain one, whole or not at all. Nothing may have it open."""
    found = agidb.encryption.decrypt(store_path(), store_key())
    _report(found, f"Decrypted {found.path}. It now refuses a key, so stop giving one.")


@click.group()
@plain_options
def key() -> None:
    """Create, change and rotate the keys of encrypted stores."""


@key.command()
@click.argument("file", type=_file)
@click.option(
    "--keychain", is_flag=True, help="Keep it in the system keychain; FILE only names it."
)
@plain_options
def create(file: Path, keychain: bool) -> None:
    """Write a new key to FILE, private to you. Name it with --key-file or $AGIDB_KEY_FILE."""
    path = agidb.encryption.create_key(file, keychain=keychain)

    def show() -> None:
        say(str(path))
        say(dim("If the key is lost, so is the store, unless it has a recovery key."), err=True)

    output.report({"path": path}, show)


@key.command()
@click.argument("file", type=_file)
@plain_options
def identity(file: Path) -> None:
    """Write to FILE the identity with which `age --decrypt -i FILE` opens this key's exports."""
    from agidb._base.age import write_identity

    write_identity(file, key_file())
    output.report({"path": file}, lambda: say(str(file)))


@key.command()
@plain_options
def status() -> None:
    """Say whether the store is encrypted, and what opens it. It needs no key."""
    found = agidb.encryption.status(store_path())
    recovery = "a" if found.has_recovery_key else "no"
    how = f"encrypted, with a {found.opened_by} and {recovery} recovery key"
    _report(found, f"{found.path} is {how if found.encrypted else 'not encrypted'}.")


@key.command()
@click.argument("new_file", required=False, type=_file)
@_passphrase
@plain_options
def change(new_file: Path | None, passphrase: bool) -> None:
    """Replace the store's key with NEW_FILE's, at once. --key-file may be the recovery key."""
    current = store_key()
    new = _one_of(new_file, passphrase, "NEW_FILE")
    found = agidb.encryption.change_key(store_path(), current, new_key=new)
    _report(found, "Changed the key. If the old one has leaked, also run `agidb key rotate`.")


@key.command()
@click.argument("file", required=False, type=_file)
@click.option("--remove", is_flag=True, help="Take the recovery key away.")
@plain_options
def recovery(file: Path | None, remove: bool) -> None:
    """Let the key in FILE open the store too, in place of any earlier recovery key."""
    if remove == (file is not None):
        raise click.UsageError("Give either FILE or --remove.")
    found = agidb.encryption.set_recovery_key(store_path(), store_key(), recovery_key=file)
    _report(found, "Removed the recovery key." if remove else f"{file} opens the store too.")


@key.command()
@click.option(
    "--recovery-file", metavar="FILE", type=_file, help="The recovery key, if it has one."
)
@plain_options
def rotate(recovery_file: Path | None) -> None:
    """Encrypt the store again under a new data key. Its keys stay. Nothing may have it open."""
    found = agidb.encryption.rotate(store_path(), store_key(), recovery_key=recovery_file)
    _report(found, f"Gave {found.path} a new data key.")


def _one_of(file: Path | None, passphrase: bool, name: str) -> Path | str:
    if passphrase == (file is not None):
        raise click.UsageError(f"Give either {name} or --passphrase.")
    return file or str(
        click.prompt("New passphrase", hide_input=True, confirmation_prompt=True, err=True)
    )


def _report(found: agidb.EncryptionStatus, line: str) -> None:
    output.report(found, lambda: say(line))
