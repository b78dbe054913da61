import json
import re
from pathlib import Path

import click

from agidb._recall.model import WEIGHTS_FILE
from agidb.evals.datasets import read_beam, read_locomo, read_longmemeval, read_realtalk
from tools.fit import validation
from tools.fit.corpora import corpora
from tools.fit.examples import examples
from tools.fit.training import RankingModel, fit_model


@click.command()
@click.argument("locomo", type=click.Path(exists=True, path_type=Path))
@click.argument("beam", type=click.Path(exists=True, path_type=Path))
@click.argument("realtalk", type=click.Path(exists=True, path_type=Path))
@click.argument("longmemeval", type=click.Path(exists=True, path_type=Path))
@click.option("--cache", type=click.Path(path_type=Path), required=True, help="Keeps the stores.")
@click.option("--encoder", default="minilm", show_default=True)
@click.option("--ablate", is_flag=True, help="Also refit without each group of signals.")
@click.option("--write", is_flag=True, help="Fit on everything, and save that in the package.")
def main(cache: Path, encoder: str, ablate: bool, write: bool, **paths: Path) -> None:
    """Fit recall's weights, and print their cross-validated quality."""
    sets = {
        "locomo": read_locomo(paths["locomo"]),
        "beam": read_beam(paths["beam"]),
        "realtalk": read_realtalk(paths["realtalk"])[::2],  # the others stay out of sample
        "longmemeval": read_longmemeval(paths["longmemeval"]),
    }
    found = list(examples(corpora(sets), encoder, cache))
    click.echo("\n".join(validation.quality(found)))
    if ablate:
        click.echo("\n" + "\n".join(validation.ablation(found)))
    if write:
        save(encoder, fit_model(found))


def save(encoder: str, model: RankingModel) -> None:
    saved = json.loads(WEIGHTS_FILE.read_bytes())
    saved[encoder] = {
        "weights": model.weights,
        "right": [matrix.tolist() for matrix in model.right],
        "answerable": [matrix.tolist() for matrix in model.answerable],
    }
    text = json.dumps(saved, indent=1)
    rows = re.sub(r"\[[^][]*]", lambda row: json.dumps(json.loads(row[0])), text)  # one a line
    WEIGHTS_FILE.write_text(rows + "\n")


if __name__ == "__main__":
    main()
