"""Count the newcomer's questions that `bootstrap` can answer in the top 3.

    python tools/newcomer/measure.py cobra=cobra-1.6.1 fd=fd-find-8.6.0 tabulate=tabulate-0.9.0

Each argument is a table of questions.toml and the project's folder. The sources are those of
`apt-get source golang-github-spf13-cobra rust-fd-find node-commander` on Debian 12, and of
`pip download --no-deps --no-binary tabulate tabulate==0.9.0`.
"""

import re
import tempfile
import tomllib
from pathlib import Path

import click

import agidb

TOP = 3


@click.command(help=__doc__)
@click.argument("projects", nargs=-1, required=True)
@click.option("--encoder", default="minilm")
@click.option("--stores", type=Path, help="Keep the stores here, so that a second run is quick.")
@click.option("--misses", is_flag=True, help="Show what came back instead.")
def main(projects: tuple[str, ...], encoder: str, stores: Path | None, misses: bool) -> None:
    questions = tomllib.loads(Path(__file__).with_name("questions.toml").read_text("utf-8"))
    for name, _, folder in (one.partition("=") for one in projects):
        with (
            tempfile.TemporaryDirectory() as scratch,
            agidb.open((stores or Path(scratch)) / name, encoder=encoder) as db,
        ):
            db.code.bootstrap(folder)
            answered = 0
            for question, answer in questions[name].items():
                top = db.recall(question, k=TOP).matches
                if any(re.search(answer, one.text) for one in top if not one.superseded):
                    answered += 1
                elif misses:
                    print(question, *(f"  {one.text[:90]!r}" for one in top), sep="\n")
        print(f"{name}: {answered} of {len(questions[name])}")


if __name__ == "__main__":
    main()
