"""Write the reference pages: `python -m tools.reference`."""

from pathlib import Path

import click

from tools.reference import command, mcp, python

FOLDER = Path(__file__).parents[2] / "docs" / "reference"
PAGES = {"python.md": python.build, "command.md": command.build, "mcp.md": mcp.build}


@click.command()
@click.option("--check", is_flag=True, help="Write nothing, and fail if a page is out of date.")
def main(check: bool) -> None:
    """Write docs/reference. Fail if a public name, parameter or option has no description."""
    problems = []
    for name, build in PAGES.items():
        page, file = build(), FOLDER / name
        problems += [f"{one} has no description; add one in the source" for one in page.undescribed]
        if not check:
            file.write_text(page.text(), "utf-8", newline="\n")
        elif not file.exists() or file.read_text("utf-8") != page.text():
            problems.append(f"docs/reference/{name} is out of date; run python -m tools.reference")
    if problems:
        raise click.ClickException("\n".join(problems))


if __name__ == "__main__":
    main()
