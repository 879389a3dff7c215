"""Renders a graph as SVG. All lengths are in pixels."""

import html
from itertools import pairwise
from typing import NamedTuple

from migrate.output.escaping import sanitize_text
from migrate.output.formatting import join_nonempty
from migrate.output.graph.layout import LayoutItem, Waypoint, compute_layout
from migrate.output.graph.model import Edge, Graph, Node

GRAPH_STYLESHEET = """
.graph { font: 13px ui-sans-serif, system-ui, sans-serif }
.graph rect { fill: var(--card, #fff); stroke: var(--edge, #7a8494) }
.graph .dataset rect { fill: var(--dataset-fill, #e6f0ff); stroke: var(--accent, #2260d8) }
.graph text { fill: var(--ink, #1b2230) }
.graph .note { fill: var(--muted, #5b6575); font-size: 11px }
.graph .edge { fill: none; stroke: var(--edge, #7a8494); stroke-width: 1.5 }
.graph .edge.emits, .graph .edge.starts { stroke: var(--accent, #2260d8) }
.graph .edge.convert { stroke: var(--convert, #17803d) }
.graph .edge.ask { stroke: var(--ask, #a15c00) }
.graph .edge.keep { stroke: var(--keep, #c2342c) }
.graph .edge.stagger { stroke-dasharray: 6 4 }
.graph .edge.trigger { stroke-dasharray: 2 3 }
"""
_MARGIN = 14
_ROW_GAP = 12
_MIN_COLUMN_GAP = 56
_MAX_COLUMN_GAP = 170
_MAX_COLUMN_OFFSET = 320  # a short column is centered vertically, but starts no lower than this
_WAYPOINT_HEIGHT = 2
_ONE_LINE_HEIGHT = 28
_TWO_LINE_HEIGHT = 44
_TEXT_PADDING = 11
_NAME_CHARACTER_WIDTH = 7.7
_NOTE_CHARACTER_WIDTH = 6.0
_MAX_LABEL_LENGTH = 46  # in characters


class _Box(NamedTuple):
    left: float
    center_y: float
    width: float
    height: float

    @property
    def right(self) -> float:
        return self.left + self.width


class _Canvas(NamedTuple):
    boxes: dict[LayoutItem, _Box]
    width: int
    height: int


def render_svg(graph: Graph, *, standalone: bool) -> str:
    """Return an `<svg>` element. Unless it is `standalone`, the enclosing page must include `GRAPH_STYLESHEET`."""
    layout = compute_layout(graph)
    boxes, width, height = _position_boxes(graph, layout.columns)
    attributes = f'class="graph" width="{width}" height="{height}" viewBox="0 0 {width} {height}"'
    stylesheet = ""
    if standalone:
        attributes += ' xmlns="http://www.w3.org/2000/svg" style="background:#fff"'
        stylesheet = f"<style>{GRAPH_STYLESHEET}</style>"
    edges = [_render_edge(edge, [boxes[item] for item in route]) for edge, route in layout.routes.items()]
    nodes = [_render_node(node, note, boxes[node]) for node, note in graph.nodes.items()]
    return "\n".join([f"<svg {attributes}>{stylesheet}", *edges, *nodes, "</svg>"])


def _position_boxes(graph: Graph, columns: list[list[LayoutItem]]) -> _Canvas:
    content_height = max(_measure_column_height(graph, items) for items in columns)
    # A tall graph has steep edges, which need a wider gap to stay distinguishable.
    column_gap = round(min(max(content_height / 7, _MIN_COLUMN_GAP), _MAX_COLUMN_GAP))
    boxes = {}
    left = float(_MARGIN)
    for items in columns:
        width = max((_measure_width(graph, item) for item in items if isinstance(item, Node)), default=0)
        spare_height = content_height - _measure_column_height(graph, items)
        top = _MARGIN + min(spare_height / 2, _MAX_COLUMN_OFFSET)
        for item in items:
            height = _measure_height(graph, item)
            boxes[item] = _Box(left, top + height / 2, width, height)
            top += height + _ROW_GAP
        left += width + column_gap
    return _Canvas(boxes, width=round(left - column_gap + 2 * _MARGIN), height=max(content_height, 0) + 2 * _MARGIN)


def _measure_column_height(graph: Graph, items: list[LayoutItem]) -> int:
    return sum(_measure_height(graph, item) for item in items) + _ROW_GAP * (len(items) - 1)


def _measure_height(graph: Graph, item: LayoutItem) -> int:
    if isinstance(item, Waypoint):
        return _WAYPOINT_HEIGHT
    if graph.nodes[item]:
        return _TWO_LINE_HEIGHT
    return _ONE_LINE_HEIGHT


def _measure_width(graph: Graph, node: Node) -> float:
    name_width = _NAME_CHARACTER_WIDTH * len(_truncate_label(node.name))
    note_width = _NOTE_CHARACTER_WIDTH * len(_truncate_label(graph.nodes[node]))
    return 2 * _TEXT_PADDING + max(name_width, note_width)


def _render_node(node: Node, note: str, box: _Box) -> str:
    corner_radius = 14 if node.kind == "dataset" else 6
    title = node.name
    labels = f'<text x="{_TEXT_PADDING}" y="18.5">{_escape_xml(_truncate_label(node.name))}</text>'
    if note:
        title += f": {note}"
        labels += f'<text class="note" x="{_TEXT_PADDING}" y="35">{_escape_xml(_truncate_label(note))}</text>'
    return (
        f'<g class="node {node.kind}" data-id="{_escape_xml(node.id)}" '
        f'transform="translate({box.left:g} {box.center_y - box.height / 2:g})">'
        f"<title>{_escape_xml(title)}</title>"
        f'<rect width="{box.width:g}" height="{box.height:g}" rx="{corner_radius}"/>{labels}</g>'
    )


def _render_edge(edge: Edge, route: list[_Box]) -> str:
    path = _build_loop_path(route[0]) if edge.source == edge.target else _build_route_path(route)
    classes = join_nonempty(" ", "edge", edge.kind, edge.verdict)
    title = edge.label
    if edge.verdict:
        title = join_nonempty(" ", title, f"({edge.verdict})")
    content = f"<title>{_escape_xml(title)}</title>" if title else ""
    return (
        f'<path class="{classes}" data-from="{_escape_xml(edge.source.id)}" data-to="{_escape_xml(edge.target.id)}" '
        f'd="{path}">{content}</path>'
    )


def _build_loop_path(box: _Box) -> str:
    """Return the path data of an arrow from the right side of `box` back to it."""
    return f"M{box.right:g} {box.center_y - 6:g}c26 4 26 -16 0 -10m5 -5l-5 5l6 3"


def _build_route_path(route: list[_Box]) -> str:
    """Return the path data of an arrow from the first box of `route`, through its waypoints, to the last."""
    source, target = route[0], route[-1]
    commands = [f"M{source.right:g} {source.center_y:g}"]
    for start, end in pairwise(route):
        if start is not source:
            commands.append(f"h{start.width:g}")
        commands.append(_build_segment_path(start, end))
    arrowhead = f"M{target.left - 6:g} {target.center_y - 4:g}l6 4l-6 4"
    return "".join(commands) + arrowhead


def _build_segment_path(start: _Box, end: _Box) -> str:
    if end.left > start.right:
        middle_x = (start.right + end.left) / 2
        return f"C{middle_x:g} {start.center_y:g} {middle_x:g} {end.center_y:g} {end.left:g} {end.center_y:g}"
    # An edge to an earlier column passes above both boxes.
    top = min(start.center_y, end.center_y) - start.height / 2 - _ROW_GAP / 2
    return f"h10V{top:g}H{end.left - 10:g}V{end.center_y:g}h10"


def _escape_xml(text: str) -> str:
    return html.escape(sanitize_text(text))


def _truncate_label(text: str) -> str:
    """Sanitize `text`, and replace its middle with an ellipsis if it is longer than `_MAX_LABEL_LENGTH`."""
    text = sanitize_text(text)
    if len(text) <= _MAX_LABEL_LENGTH:
        return text
    prefix_length = _MAX_LABEL_LENGTH // 2
    suffix_length = _MAX_LABEL_LENGTH - prefix_length - 1
    return f"{text[:prefix_length]}…{text[-suffix_length:]}"
