"""A chain's dependency graph, in layers from the top down, or from the left where that is too wide."""

import itertools
from collections.abc import Sequence
from statistics import mean
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.patches import FancyArrowPatch, FancyBboxPatch, Patch
from matplotlib.path import Path
from matplotlib.textpath import text_to_path
from scipy.optimize import isotonic_regression

from boundcalc import catalogue
from boundcalc.core.errors import InputError
from boundcalc.core.figures import BLUE, GREY, ORANGE, RED, literal, new_figure
from boundcalc.core.formula.bounds import Bound
from boundcalc.core.formula.dependencies import used_by

MAX_STATEMENTS = 300
# A box's border shows what is claimed, and its fill what was done.
_BORDERS = {
    "claimed true": (BLUE, "-"),
    "false as printed": (RED, "-"),
    "proof gap": (ORANGE, "--"),
    "cited only": (GREY, ":"),
}
_FILLS = {"unchecked": "white", "not refuted": "#CFE6F5", "proved": "#CDEBD3", "refuted": "#F8CDB0"}
_FONT = FontProperties(size=8)
_BOX, _GAP, _ARROW, _WIDEST = 0.24, 0.1, 0.32, 8.0  # inches

# A statement's id, or (from, to, layer) where an edge passes through a layer.
Node = str | tuple[str, str, int]
Point = tuple[float, float]


def _box_width(name: str) -> float:
    return 0.18 + text_to_path.get_text_width_height_descent(name, _FONT, False)[0] / 72


def _essential_edges(statements: Sequence[Bound]) -> list[tuple[str, str]]:
    """Without those that a longer path implies. The statements are in dependency order."""
    ancestors: dict[str, set[str]] = {}
    edges = []
    for statement in statements:
        direct = [item.id for item in used_by(statement) if item.id in ancestors]
        indirect = {older for id in direct for older in ancestors[id]}
        ancestors[statement.id] = indirect | set(direct)
        edges += [(id, statement.id) for id in direct if id not in indirect]
    return edges


def _layers(ids: list[str], edges: list[tuple[str, str]]) -> dict[str, int]:
    layer = dict.fromkeys(ids, 0)
    for source, target in edges:
        layer[target] = max(layer[target], layer[source] + 1)
    for id in reversed(ids):  # as near as may be to what needs it
        layer[id] = min((layer[target] - 1 for source, target in edges if source == id), default=layer[id])
    return layer


def _arrange(
    rows: list[list[Node]], links: list[tuple[Node, Node]], widths: dict[Node, float]
) -> dict[Node, float]:
    """Move each node towards the mean of its neighbours, and keep those of a row apart."""
    above: dict[Node, list[Node]] = {node: [] for node in widths}
    below: dict[Node, list[Node]] = {node: [] for node in widths}
    for source, target in links:
        above[target].append(source)
        below[source].append(target)
    both = {node: above[node] + below[node] for node in widths}

    def settle(row: list[Node], wanted: dict[Node, float], x: dict[Node, float]) -> None:
        row.sort(key=wanted.__getitem__)
        packed = np.cumsum([0, *((widths[a] + widths[b]) / 2 + _GAP for a, b in itertools.pairwise(row))])
        places = isotonic_regression(np.array([wanted[node] for node in row]) - packed).x + packed
        x.update(zip(row, map(float, places), strict=True))

    def crossings(x: dict[Node, float]) -> float:
        leaving = [[(x[node], x[target]) for node in row for target in below[node]] for row in rows]
        pairs = (pair for row in leaving for pair in itertools.combinations(row, 2))
        return sum((a - c) * (b - d) < 0 for (a, b), (c, d) in pairs) + 0.5 * (
            max(x.values()) - min(x.values())
        )

    tried = []
    random = np.random.default_rng(0)
    for _ in range(max(1, min(12, 1000 // len(widths)))):
        x: dict[Node, float] = {}
        for row in rows:
            settle(row, {node: random.normal() for node in row}, x)
        for neighbours in (above, below) * 3 + (both,) * 4:
            for row in rows[:: -1 if neighbours is below else 1]:
                settle(row, {node: mean(x[other] for other in neighbours[node] or [node]) for node in row}, x)
        tried.append(x)
    return min(tried, key=crossings)


def _layout(
    widths: dict[str, float], edges: list[tuple[str, str]]
) -> tuple[dict[Node, Point], list[list[tuple[Point, float]]], bool]:
    """Each box's centre; each arrow's stops, with their extent along it; and whether it runs sideways."""
    layer = _layers([id for id in widths if any(id in edge for edge in edges)], edges)
    if not layer:
        return {}, [], False
    rows: list[list[Node]] = [[id for id in layer if layer[id] == k] for k in range(max(layer.values()) + 1)]
    sizes: dict[Node, float] = {id: widths[id] for id in layer}
    sideways = max(sum(sizes[id] + _GAP for id in row) for row in rows) > _WIDEST
    depths = [max(sizes[id] for id in row) if sideways else _BOX for row in rows]
    starts = np.cumsum([0, *(depth + _ARROW * (1 + sideways) for depth in depths)])
    across = dict.fromkeys(sizes, _BOX) if sideways else dict(sizes)
    along = dict(sizes) if sideways else dict.fromkeys(sizes, _BOX)
    routes: list[list[Node]] = []
    for source, target in edges:
        passing = [(source, target, k) for k in range(layer[source] + 1, layer[target])]
        for node in passing:
            rows[node[2]].append(node)
            across[node], along[node] = 0.0, depths[node[2]]
        routes.append([source, *passing, target])
    place = _arrange(rows, [link for route in routes for link in itertools.pairwise(route)], across)
    centres = {
        node: (place[node], float(starts[k] + depths[k] / 2)) for k, row in enumerate(rows) for node in row
    }
    arrows = [[(centres[node], along[node]) for node in route] for route in routes]
    return {node: _turned(point, sideways) for node, point in centres.items()}, arrows, sideways


def _turned(point: Point, sideways: bool) -> Point:
    """From (across the layers' direction, along it) to the page."""
    return (point[1], -point[0]) if sideways else (point[0], -point[1])


def draw(statements: Sequence[Bound]) -> Figure:
    if len(statements) > MAX_STATEMENTS:
        raise InputError(f"a graph holds at most {MAX_STATEMENTS} statements. Plot the chain of one theorem.")
    theories = {item.id.rpartition(".")[0] for item in statements}
    names = {item.id: item.id if len(theories) > 1 else item.id.rpartition(".")[2] for item in statements}
    widths = {id: _box_width(name) for id, name in names.items()}
    centres, arrows, sideways = _layout(widths, _essential_edges(statements))
    halves = {node: widths[node] / 2 if isinstance(node, str) else 0 for node in centres}
    left = min((x - halves[node] for node, (x, _) in centres.items()), default=0)
    right = max((x + halves[node] for node, (x, _) in centres.items()), default=0)
    margin = max(0, 5 - right + left) / 2
    left, right = left - margin, right + margin

    # Statements that stand alone go in rows at the bottom.
    cursor, level = left, min((y for _, y in centres.values()), default=0) - _BOX - _ARROW
    for id in [id for id in names if id not in centres]:
        if cursor > left and cursor + widths[id] > right:
            cursor, level = left, level - _BOX - _GAP
        centres[id] = cursor + widths[id] / 2, level
        cursor += widths[id] + _GAP
        right = max(right, cursor - _GAP)

    x, y = ({node: point[axis] for node, point in centres.items()} for axis in (0, 1))
    bottom, top = min(y.values()) - _BOX, max(y.values()) + _BOX
    figure = new_figure(right - left + 0.3, top - bottom + 0.9)
    axes = figure.subplots()
    axes.set(xlim=(left - 0.1, right + 0.1), ylim=(bottom, top))
    axes.set_axis_off()
    for stops in arrows:
        axes.add_patch(_arrow(stops, sideways))
    claims = {item.id: catalogue.claim(item) for item in statements}
    verdicts = {item.id: catalogue.verdict(item) for item in statements}
    for item in statements:
        (edge, line), fill = _BORDERS[claims[item.id]], _FILLS[verdicts[item.id]]
        corner = x[item.id] - widths[item.id] / 2, y[item.id] - _BOX / 2
        style: dict[str, Any] = {
            "edgecolor": edge,
            "facecolor": fill,
            "linestyle": line,
            "linewidth": 1 + (item.kind == "theorem"),
        }
        axes.add_patch(
            FancyBboxPatch(corner, widths[item.id], _BOX, "round,pad=0,rounding_size=0.05", **style)
        )
        axes.text(
            x[item.id],
            y[item.id],
            literal(names[item.id]),
            ha="center",
            va="center_baseline",
            fontproperties=_FONT,
        )
    keys = [
        Patch(ec=edge, fc="none", ls=line, label=f"border: {claim}")
        for claim, (edge, line) in _BORDERS.items()
        if claim in claims.values()
    ]
    keys += [
        Patch(ec="0.8", fc=_FILLS[key], label=f"fill: {key}") for key in _FILLS if key in verdicts.values()
    ]
    figure.legend(handles=keys, loc="outside lower center", ncols=3, frameon=False, fontsize="small")
    prefix = f"{theories.pop()}: " if len(theories) == 1 and theories != {""} else ""
    figure.suptitle(literal(f"{prefix}an arrow leads to a statement that uses it"), fontsize="medium")
    return figure


def _arrow(stops: list[tuple[Point, float]], sideways: bool) -> FancyArrowPatch:
    (across, along), extent = stops[0]
    vertices, codes = [(across, along + extent / 2)], [Path.MOVETO]
    for stop in stops[1:]:
        (across, along), extent = stop
        entry = along - extent / 2
        bend, leaves = (entry - 0.08, entry) if stop is stops[-1] else (entry, along + extent / 2)
        middle = (vertices[-1][1] + bend) / 2
        vertices += [(vertices[-1][0], middle), (across, middle), (across, bend), (across, leaves)]
        codes += [Path.CURVE4] * 3 + [Path.LINETO]
    path = Path([_turned(vertex, sideways) for vertex in vertices], codes)
    return FancyArrowPatch(path=path, arrowstyle="-|>", mutation_scale=8, color="0.45", lw=0.8)
