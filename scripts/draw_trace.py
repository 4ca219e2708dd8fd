#!/usr/bin/env python3
"""Draws a trace of kernelc's as SVG: a row of programs for each thread."""

import argparse
import json
from html import escape
from pathlib import Path
from typing import Any

MARGIN, WIDTH, ROW = 70, 720, 30
FILLS = "#4477aa", "#88bbdd"


def to_xml(text: str) -> str:
    """XML has no way to write most control characters."""
    return escape("".join(c if c.isprintable() else "\ufffd" for c in text))


def draw(spans: list[dict[str, Any]]) -> str:
    tracks = sorted({(span["pid"], span["tid"]) for span in spans})
    start = min(span["ts"] for span in spans)
    length = max(span["ts"] + span["dur"] for span in spans) - start
    scale = WIDTH / max(length, 1e-3)
    bottom = ROW * len(tracks) + 20
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{MARGIN + WIDTH + 10}" '
        f'height="{bottom + 8}" font-family="sans-serif" font-size="12">',
        '<rect width="100%" height="100%" fill="white"/>',
        f'<text x="{MARGIN}" y="{bottom}">0</text>',
        f'<text x="{MARGIN + WIDTH}" y="{bottom}" text-anchor="end">'
        f"{length / 1000:.3g} ms</text>",
    ]
    for row, track in enumerate(tracks):
        top = ROW * row + 6
        parts.append(f'<text x="6" y="{top + 16}">worker {track[1] - 1}</text>')
        own = (span for span in spans if (span["pid"], span["tid"]) == track)
        for number, span in enumerate(own):
            parts.append(
                f'<rect x="{MARGIN + (span["ts"] - start) * scale:.1f}" y="{top}" '
                f'width="{span["dur"] * scale:.1f}" height="{ROW - 6}" '
                f'fill="{FILLS[number % 2]}"><title>{to_xml(span["name"])}: '
                f"program {span['args']['program']}</title></rect>"
            )
    return "\n".join([*parts, "</svg>\n"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("trace", type=Path)
    parser.add_argument("svg", type=Path)
    options = parser.parse_args()
    try:
        events = json.loads(options.trace.read_bytes())["traceEvents"]
        spans = [event for event in events if event["ph"] == "X"]
    except (OSError, ValueError, KeyError, TypeError) as error:
        parser.error(f"cannot read {options.trace} as a trace: {error}")
    if not spans:
        parser.error("the trace holds no programs; one from a GPU never does")
    options.svg.write_text(draw(spans), encoding="utf-8")


if __name__ == "__main__":
    main()
