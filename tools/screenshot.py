"""Draws docs/demo.svg, the README's picture, from a real run of `agidb demo`. Needs a POSIX system.

python -m tools.screenshot
"""

import os
import pty
import subprocess
import sys
from contextlib import suppress
from io import StringIO
from pathlib import Path

from rich.console import Console
from rich.terminal_theme import MONOKAI
from rich.text import Text

PICTURE = Path(__file__).parents[1] / "docs" / "demo.svg"
# rich's own template fetches a font, and leaves a viewer to guess the size.
TEMPLATE = """\
<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}" width="{width}">
<style>
.{unique_id}-matrix {{ font: {char_height}px Menlo, Consolas, "DejaVu Sans Mono", monospace }}
{styles}
</style>
{chrome}
<defs>{lines}</defs>
<g transform="translate({terminal_x}, {terminal_y})" class="{unique_id}-matrix">{matrix}</g>
</svg>
"""


def run_in_terminal(*arguments: str) -> str:
    """Return what the command prints to a terminal, where it uses colour."""
    reader, writer = pty.openpty()
    command = [sys.executable, "-m", "agidb", *arguments]
    printed = b""
    with subprocess.Popen(command, stdout=writer, env=os.environ | {"NO_COLOR": ""}) as process:
        os.close(writer)
        with suppress(OSError):  # how Linux says that the other end has closed
            while chunk := os.read(reader, 4096):
                printed += chunk
    os.close(reader)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, command)
    return printed.decode().replace("\r\n", "\n")


def main() -> None:
    text = Text.from_ansi("$ agidb demo\n" + run_in_terminal("demo").rstrip())
    console = Console(file=StringIO(), record=True, width=max(map(len, text.split())) + 1)
    console.print(text)
    console.save_svg(str(PICTURE), title="", theme=MONOKAI, code_format=TEMPLATE, unique_id="demo")


if __name__ == "__main__":
    main()
