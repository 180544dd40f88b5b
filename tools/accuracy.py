#!/usr/bin/env python3
"""Compare predicted with recorded durations, print the tables of docs/accuracy.md, and plot them. Run from the root."""

import argparse
import json
import math
import statistics
from dataclasses import dataclass
from pathlib import Path

import score

PROGRAMS = Path("tests/programs")
SETS = [  # title, folder, card, colour
    ("Held out, H100", "held_out", "h100", "#d55e00"),
    ("Held out, H200", "held_out", "h200", "#009e73"),
    ("Corpus", "corpus", "h100", "#0072b2"),
    ("Large corpus", "corpus/large", "h100", "#cc79a7"),
    ("Other programs", "unseen", "h100", "#888888"),
]
DURATION, READS = "gpu__time_duration.sum", "dram__bytes_read.sum"
SIDE, MARGIN, DECADES = 420, 60, 3.5


@dataclass
class Launch:
    name: str
    measured: dict[str, float]
    predicted: dict[str, float]

    def error(self, metric: str = DURATION) -> float:
        return self.predicted[metric] / self.measured[metric] - 1


def compare(folder: Path, card: str) -> list[Launch]:
    launches = []
    for record in sorted(folder.glob(f"*.{card}.json")):
        source = record.with_name(record.name.replace(f".{card}.json", ".cu"))
        run = score.lanewise("profile", "--gpu", card, score.build_cuda(source))
        for want, got in score.paired(json.loads(record.read_text()), run):
            if "time_not_scored" not in want:
                launches.append(Launch(f"{source.stem} {want['kernel'][:30]}", want["metrics"], got))
    return launches


def table_row(title: str, launches: list[Launch]) -> str:
    errors = [abs(launch.error()) for launch in launches]
    tail = statistics.quantiles(errors, n=10, method="inclusive")[-1]
    reads = statistics.mean(abs(launch.error(READS)) for launch in launches if launch.measured[READS] > 1e6)
    return f"| {title} | {len(errors)} | {statistics.mean(errors):.1%} | {tail:.1%} | {max(errors):.0%} | {reads:.1%} |"


def plot(results: list[list[Launch]]) -> str:
    def place(nanoseconds: float) -> float:
        return round(SIDE * math.log10(nanoseconds / 1e3) / DECADES, 1)

    shapes = [f'<path d="M0 0V{SIDE}H{SIDE}M0 {SIDE}L{SIDE} 0" fill="none" stroke="#444"/>']
    for microseconds in (1, 10, 100, 1000):
        at = place(microseconds * 1e3)
        shapes.append(f'<text x="{at}" y="{SIDE + 16}" text-anchor="middle">{microseconds}</text>')
        shapes.append(f'<text x="-6" y="{SIDE - at + 4:.1f}" text-anchor="end">{microseconds}</text>')
    shapes.append(f'<text x="{SIDE / 2}" y="{SIDE + 38}" text-anchor="middle">Measured (µs)</text>')
    shapes.append(f'<text transform="translate(-42 {SIDE / 2}) rotate(-90)" text-anchor="middle">Predicted (µs)</text>')
    for row, ((title, _, _, colour), launches) in reversed(list(enumerate(zip(SETS, results, strict=True)))):
        shapes.append(f'<g fill="{colour}"><text x="16" y="{16 + 18 * row}">● {title}</text>')
        for launch in launches:
            x, y = place(launch.measured[DURATION]), SIDE - place(launch.predicted[DURATION])
            shapes.append(f'<circle cx="{x}" cy="{y:.1f}" r="2.5" opacity=".7"/>')
        shapes.append("</g>")
    size = SIDE + MARGIN + 20
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{size}" height="{size}" style="font:13px sans-serif">',
            f'<rect width="{size}" height="{size}" fill="white"/><g transform="translate({MARGIN} 20)">',
            *shapes,
            "</g></svg>\n",
        ]
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--plot", type=Path, default=Path("docs/accuracy.svg"))
    args = parser.parse_args()
    results = [compare(PROGRAMS / folder, card) for _, folder, card, _ in SETS]
    for (title, *_), launches in zip(SETS, results, strict=True):
        print(table_row(title, launches))
        for launch in sorted(launches, key=lambda launch: -abs(launch.error()))[:4]:
            print(f"    {launch.name}: {launch.measured[DURATION] / 1e3:.1f} us, {launch.error():+.0%}")
    args.plot.write_text(plot(results))


if __name__ == "__main__":
    main()
