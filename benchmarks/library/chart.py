"""Draws ratios of speed as bars on a logarithmic axis, in SVG."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from html import escape

ROW, TOP, PLOT_WIDTH, NOTE_WIDTH, LETTER_WIDTH = 18, 84, 520, 190, 7
MET, MISSED = "#2a6fbb", "#d9822b"


@dataclass(frozen=True)
class Bar:
    name: str
    ratio: float
    peer: str
    target: float | None
    is_near_copy: bool = False
    """Whether it meets its other target, which is about a plain copy."""

    @property
    def is_missed(self) -> bool:
        is_short = self.target is not None and self.ratio < self.target
        return is_short and not self.is_near_copy


def _text(x: float, y: float, words: str, style: str = "") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" {style}>{escape(words)}</text>'


def _line(x: float, top: float, bottom: float, colour: str) -> str:
    return f'<path d="M{x:.1f} {top}V{bottom}" stroke="{colour}"/>'


def draw_chart(bars: Sequence[Bar], subtitle: str) -> str:
    values = [0.5, 2, *(b.ratio for b in bars), *(b.target for b in bars if b.target)]
    low, high = math.floor(math.log2(min(values))), math.ceil(math.log2(max(values)))
    left = 24 + LETTER_WIDTH * max((len(bar.name) for bar in bars), default=0)
    bottom = TOP + ROW * len(bars)

    def place(ratio: float) -> float:
        return left + PLOT_WIDTH * (math.log2(ratio) - low) / (high - low)

    parts = [
        '<rect width="100%" height="100%" fill="white"/>',
        _text(8, 20, "Speed of kernelc over its fastest peer", 'font-weight="bold"'),
        _text(8, 37, subtitle),
        _text(8, 53, "A black tick is a target, and an orange bar misses it."),
    ]
    step = math.ceil((high - low) / 10)
    for power in range(low + -low % step, high + 1, step):
        x, label = place(2**power), f"{2**power}" if power >= 0 else f"1/{2**-power}"
        parts.append(_line(x, TOP, bottom, "#ddd" if power else "#555"))
        parts.append(_text(x, TOP - 6, label, 'text-anchor="middle"'))
    for row, bar in enumerate(bars):
        y = TOP + ROW * row
        start, end = sorted([place(1), place(bar.ratio)])
        note = f"{bar.ratio:,.2f}× {bar.peer}"
        parts += [
            _text(left - 12, y + 13, bar.name, 'text-anchor="end"'),
            f'<rect x="{start:.1f}" y="{y + 3}" width="{end - start:.1f}" '
            f'height="{ROW - 6}" fill="{MISSED if bar.is_missed else MET}"/>',
            _text(left + PLOT_WIDTH + 12, y + 13, note),
        ]
        if bar.target:
            parts.append(_line(place(bar.target), y + 1, y + ROW - 1, "black"))
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" font-family="sans-serif" '
        f'font-size="12" width="{left + PLOT_WIDTH + NOTE_WIDTH}" '
        f'height="{bottom + 10}">\n' + "\n".join(parts) + "\n</svg>\n"
    )
