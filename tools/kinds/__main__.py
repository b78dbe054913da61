from pathlib import Path

import click

from agidb._encode.encoders import WITH_MODELS
from agidb._encode.heads import BY_WORDS
from tools.kinds import measure as measuring

FITS = (BY_WORDS, *WITH_MODELS)


@click.group()
def main() -> None:
    """Fit the heads, or measure profiles."""


@main.command()
@click.argument("names", nargs=-1, type=click.Choice(FITS))
def fit(names: tuple[str, ...]) -> None:
    """Fit the named heads, or all of them, and save them in the package. It needs SciPy."""
    from tools.kinds import fit as fitting

    for name in names or FITS:
        fitting.fit(name)


@main.command()
@click.argument("chats", type=click.Path(exists=True, path_type=Path))
@click.option("--encoder", default="minilm")
@click.option("--verbose", is_flag=True, help="List each fault.")
def measure(chats: Path, encoder: str, verbose: bool) -> None:
    """Score each person's profile at the end of these labelled chats."""
    measuring.report(measuring.outcomes(chats, encoder), verbose)


main()
