"""Comparisons as SVG charts, with time on a logarithmic axis."""
import math
from html import escape

from measurements import STRATEGIES, Comparison, Run

WIDTH, HEIGHT = 720, 360
LEFT, RIGHT, TOP, BOTTOM = 70, 590, 44, 306
COLOURS = dict(zip(STRATEGIES, ["#999999", "#0072b2", "#009e73", "#e69f00", "#d7191c", "#000000"]))


def text(x: float, y: float, words: str, style: str = 'text-anchor="middle"') -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" {style}>{escape(words)}</text>'


class Frame:
    """A slot along the x axis for each comparison, and whole decades along the y axis."""

    def __init__(self, comparisons: list[Comparison]) -> None:
        times = [max(run.ms, 0.001) for each in comparisons for run in each.runs.values()]
        self.low = math.floor(math.log10(min(times)))
        self.high = max(math.ceil(math.log10(max(times))), self.low + 1)
        self.comparisons = comparisons
        self.slot = (RIGHT - LEFT) / len(comparisons)

    def x(self, index: int) -> float:
        return LEFT + self.slot * (index + 0.5)

    def y(self, ms: float) -> float:
        share = (math.log10(max(ms, 0.001)) - self.low) / (self.high - self.low)
        return BOTTOM - share * (BOTTOM - TOP)

    def axes(self) -> list[str]:
        parts = []
        for decade in range(self.low, self.high + 1):
            y = self.y(10.0**decade)
            unit, scale = ("s", 3) if decade >= 3 else ("ms", 0) if decade >= 0 else ("µs", -3)
            parts.append(f'<path d="M{LEFT} {y:.1f}H{RIGHT}" stroke="#dddddd"/>')
            parts.append(text(LEFT - 8, y + 4, f"{10**(decade - scale)} {unit}",
                              'text-anchor="end"'))
        return parts + [text(self.x(index), BOTTOM + 18, each.label)
                        for index, each in enumerate(self.comparisons)]

    def legend(self) -> list[str]:
        parts = []
        for row, name in enumerate(STRATEGIES):
            y = TOP + 10 + 22 * row
            parts.append(f'<circle cx="{RIGHT + 22}" cy="{y}" r="5" fill="{COLOURS[name]}"/>')
            parts.append(text(RIGHT + 34, y + 4, name, 'text-anchor="start"'))
        if not all(run.finished for each in self.comparisons for run in each.runs.values()):
            y = TOP + 20 + 22 * len(STRATEGIES)
            parts.append(f'<circle cx="{RIGHT + 22}" cy="{y}" r="5" fill="white" stroke="black"/>')
            parts.append(text(RIGHT + 34, y + 4, "timed out", 'text-anchor="start"'))
        return parts

    def document(self, title: str, x_label: str, marks: list[str]) -> str:
        return "\n".join([
            f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {HEIGHT}"'
            f' width="{WIDTH}" font-family="sans-serif" font-size="13">',
            f"<title>{escape(title)}</title>",
            f'<rect width="{WIDTH}" height="{HEIGHT}" fill="white"/>',
            text(LEFT, 24, title, 'font-weight="bold" font-size="15"'),
            text((LEFT + RIGHT) / 2, HEIGHT - 12, x_label),
            *self.axes(), *self.legend(), *marks, "</svg>\n"])


def paint(name: str, run: Run) -> str:
    return f'stroke="{COLOURS[name]}" fill="{COLOURS[name] if run.finished else "white"}"'


def line_chart(title: str, x_label: str, comparisons: list[Comparison]) -> str:
    frame, marks = Frame(comparisons), []
    for name in STRATEGIES:
        points = [(frame.x(index), frame.y(each.runs[name].ms), each.runs[name])
                  for index, each in enumerate(comparisons)]
        line = " ".join(f"{x:.1f},{y:.1f}" for x, y, run in points if run.finished)
        style, radius = ('stroke-dasharray="4 4"', 2) if name == "auto" else ('stroke-width="2"', 4)
        marks.append(f'<polyline points="{line}" fill="none" stroke="{COLOURS[name]}" {style}/>')
        marks += [f'<circle cx="{x:.1f}" cy="{y:.1f}" r="{radius}" {paint(name, run)}/>'
                  for x, y, run in points]
    return frame.document(title, x_label, marks)


def bar_chart(title: str, comparisons: list[Comparison]) -> str:
    frame, marks = Frame(comparisons), []
    step = frame.slot / (len(STRATEGIES) + 2)
    for index, each in enumerate(comparisons):
        for place, name in enumerate(STRATEGIES):
            x = frame.x(index) + step * (place - len(STRATEGIES) / 2)
            y = frame.y(each.runs[name].ms)
            marks.append(f'<rect x="{x:.1f}" y="{y:.1f}" width="{step - 3:.1f}"'
                         f' height="{BOTTOM - y:.1f}" {paint(name, each.runs[name])}/>')
    return frame.document(title, "", marks)
