import json
import re
from pathlib import Path

import click

from agidb._recall.model import WEIGHTS_FILE
from agidb.evals.datasets import read_beam, read_locomo
from tools.fit import validation
from tools.fit.corpora import corpora
from tools.fit.examples import examples
from tools.fit.training import fit_model


@click.command()
@click.argument("locomo", type=click.Path(exists=True, path_type=Path))
@click.argument("beam", type=click.Path(exists=True, path_type=Path))
@click.option("--cache", type=click.Path(path_type=Path), required=True, help="Keeps the stores.")
@click.option("--encoder", default="minilm", show_default=True)
@click.option("--ablate", is_flag=True, help="Also refit without each group of signals.")
@click.option("--write", is_flag=True, help="Fit on everything, and save that in the package.")
def main(locomo: Path, beam: Path, cache: Path, encoder: str, ablate: bool, write: bool) -> None:
    """Fit recall's weights, and print their cross-validated quality."""
    found = list(examples(corpora(read_locomo(locomo), read_beam(beam)), encoder, cache))
    click.echo("\n".join(validation.quality(found)))
    if ablate:
        click.echo("\n" + "\n".join(validation.ablation(found)))
    if write:
        model, saved = fit_model(found), json.loads(WEIGHTS_FILE.read_bytes())
        saved[encoder] = {
            "weights": model.weights,
            "hidden": model.hidden.tolist(),
            "output": model.output.tolist(),
        }
        text = json.dumps(saved, indent=1)
        rows = re.sub(r"\[[^][]*]", lambda row: json.dumps(json.loads(row[0])), text)  # one a line
        WEIGHTS_FILE.write_text(rows + "\n")


main()
