"""Draws speeds as an SVG chart: a panel per peer, and a bar per model."""

import statistics
from html import escape

_LABEL, _PANEL, _GAP, _ROW, _TOP = 110, 130, 45, 22, 56


def draw(speeds: dict[str, dict[str, list[float]]]) -> str:
    """`speeds` has, by model and peer, the speed over that peer in each round."""
    peers = list(dict.fromkeys(peer for each in speeds.values() for peer in each))
    width, height = _LABEL + len(peers) * (_PANEL + _GAP), _TOP + len(speeds) * _ROW + 12
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
        'font-family="sans-serif" font-size="12">',
        '<rect width="100%" height="100%" fill="white"/>',
        '<text x="8" y="18">Speed of amp-mlir over each peer. The dashed line is a tie.</text>',
    ]
    for row, model in enumerate(speeds):
        parts.append(f'<text x="8" y="{_TOP + row * _ROW + 12}">{escape(model)}</text>')
    for column, peer in enumerate(peers):
        left = _LABEL + column * (_PANEL + _GAP)
        medians = [statistics.median(each.get(peer, [0.0])) for each in speeds.values()]
        scale = _PANEL / max(1, *medians)
        parts.append(f'<text x="{left}" y="{_TOP - 12}" font-weight="bold">{escape(peer)}</text>')
        for row, speed in enumerate(medians):
            top, end = _TOP + row * _ROW, left + max(speed, 1) * scale
            colour = "#3b7dbf" if speed >= 1 else "#c8553d"
            parts += [
                f'<rect x="{left}" y="{top}" width="{speed * scale:.1f}" height="16" '
                f'fill="{colour}"/>',
                f'<text x="{end + 4:.1f}" y="{top + 12}">{speed:.2f}</text>',
            ]
        parts.append(
            f'<path d="M{left + scale:.1f} {_TOP - 4}V{height - 12}" stroke="black" '
            'stroke-dasharray="3"/>'
        )
    return "\n".join([*parts, "</svg>\n"])
