"""The throughput results as an SVG bar chart."""

from .figures import PEERS, TITLES, Figures, finished, rate

WIDTH, LABEL_WIDTH, BAR_WIDTH, LINE_HEIGHT, MARGIN = 820, 250, 420, 24, 16
OUR_COLOUR, PEER_COLOUR = "#1f6feb", "#8c959f"


def text(x: float, y: float, words: str, attributes: str = "") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" {attributes}>{words}</text>'


def svg(figures: Figures) -> str:
    stages = {name: figures[name] for name in ("files", "broker", "large") if name in figures}
    fastest = max(
        (rate(stage, runs) for stage in stages.values() for runs in stage.runs.values()), default=1
    )
    y = MARGIN + LINE_HEIGHT // 2
    shapes = [text(MARGIN, y, "Messages a second", 'font-size="16" font-weight="bold"')]
    for name, stage in stages.items():
        y += LINE_HEIGHT * 3 // 2
        title = f"{TITLES[name]} ({stage.messages:,} messages)"
        shapes.append(text(MARGIN, y, title, 'font-weight="bold"'))
        for contestant, runs in stage.runs.items():
            y += LINE_HEIGHT
            speed = rate(stage, runs)
            width = BAR_WIDTH * speed / fastest
            colour = PEER_COLOUR if contestant in PEERS else OUR_COLOUR
            bound, fill = ("", colour) if finished(runs) else ("at most ", "none")
            shapes += [
                text(LABEL_WIDTH - 8, y, TITLES[contestant], 'text-anchor="end"'),
                f'<rect x="{LABEL_WIDTH}" y="{y - 13}" width="{width:.1f}" height="17"'
                f' fill="{fill}" stroke="{colour}"/>',
                text(LABEL_WIDTH + width + 8, y, f"{bound}{speed:,.0f}"),
            ]
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{y + MARGIN}"'
            ' font-family="sans-serif" font-size="13">',
            '<rect width="100%" height="100%" fill="white"/>',
            *shapes,
            "</svg>\n",
        ]
    )
