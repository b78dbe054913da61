"""Draws docs/benchmarks.png from the tables of docs/benchmarks.md, so that they cannot disagree."""

import re
from pathlib import Path

import matplotlib.pyplot as plt

DOCS = Path(__file__).parents[1] / "docs"


def table(first_heading: str) -> list[list[str]]:
    text = (DOCS / "benchmarks.md").read_text("utf-8")
    lines = text[text.index(f"| {first_heading} |") :].split("\n\n")[0].splitlines()[2:]
    return [[cell.strip(" *") for cell in line.strip("|").split("|")] for line in lines]


def number(cell: str) -> float:
    return float(re.split(r"[ \[]", cell)[0].replace(",", ""))


def main() -> None:
    figure, (quality, speed) = plt.subplots(1, 2, figsize=(11, 3.8), layout="constrained")
    systems = table("System")[::-1]
    names = [row[0] for row in systems]
    colours = ["tab:blue" if name.startswith("agidb") else "silver" for name in names]
    quality.bar_label(quality.barh(names, [number(row[1]) for row in systems], color=colours))
    quality.set(xlim=(0, 1), title="LoCoMo turn recall@10")

    rows = table("Encoder")
    for encoder in dict.fromkeys(row[0] for row in rows):
        own = [row for row in rows if row[0] == encoder]
        sizes = [number(row[1]) for row in own]
        speed.loglog(sizes, [number(row[3]) for row in own], "o-", label=f"recall p95, {encoder}")
    speed.loglog(sizes, [number(row[5]) for row in own], "o--", c="grey", label="one faiss scan")
    speed.set(xlabel="episodes", ylabel="ms", title="Latency against size")
    speed.legend()
    figure.savefig(DOCS / "benchmarks.png", dpi=90)


if __name__ == "__main__":
    main()
