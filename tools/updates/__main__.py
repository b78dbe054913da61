import importlib

import click
import torch

PARTS = ("judge", "linker", "ngrams")


@click.command()
@click.argument("parts", nargs=-1, type=click.Choice(PARTS))
def main(parts: tuple[str, ...]) -> None:
    """Fit the named parts, or all of them, and save them in the package."""
    torch.set_flush_denormal(True)  # they slow training down several times
    for part in parts or PARTS:
        importlib.import_module(f"tools.updates.{part}").fit()


main()
