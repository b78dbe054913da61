"""The options that name an image, a sound or a clip."""

from collections.abc import Mapping
from typing import Any

import click

import agidb
from agidb.cli.options import F


def media_options(command: F) -> F:
    for kind in ("video", "audio", "image"):
        help = f"An {kind} file." if kind != "video" else "A video file."
        command = click.option(
            f"--{kind}", metavar="FILE", multiple=True, callback=_one, help=help
        )(command)
    return command


def _one(_: click.Context, __: click.Parameter, files: tuple[str, ...]) -> str | None:
    """Click would keep the last, and drop the others without a word."""
    if len(files) > 1:
        raise click.BadParameter("it takes one file; run the command once for each.")
    return files[0] if files else None


def has_media(keywords: Mapping[str, Any]) -> bool:
    return any(keywords[kind] is not None for kind in ("image", "audio", "video"))


def rehearsing() -> "agidb.MediaEncoders":
    """With these, a scratch store decodes the files and runs no model."""
    import numpy as np

    class Blank:
        name, dimensions, intake = "blank", 1, agidb.Intake(frames=1)

        def encode(self, stimulus: object) -> agidb.Latents:
            return agidb.Latents(np.ones((1, 1), np.float32))

    return agidb.MediaEncoders(Blank(), Blank(), Blank())
