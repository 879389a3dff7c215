"""Formats a graph as a text tree, Mermaid, DOT and JSON."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from migrate.output.escaping import sanitize_text
from migrate.output.formatting import join_nonempty
from migrate.output.graph.layout import assign_columns
from migrate.output.graph.model import Edge, Graph, Node
from migrate.redaction import format_redacted_json

_MAX_TREE_DEPTH = 12
# Any character outside a safe set, and each `_` or `*` that could open Markdown emphasis.
_MERMAID_SPECIAL_CHARACTER = re.compile(r"[^\w ./:,()*+-]|(?<![^\W_])_|\*(?=[^*]*\*)")
_DOT_ESCAPES = str.maketrans({'"': r"\"", "\\": r"\\", "&": "&amp;"})


class _TreeSymbols(NamedTuple):
    branch: str
    last_branch: str
    indent: str
    last_indent: str = "   "


_ASCII_SYMBOLS = _TreeSymbols("|- ", "`- ", "|  ")
_UNICODE_SYMBOLS = _TreeSymbols("├─ ", "└─ ", "│  ")


class _TreeEntry(NamedTuple):
    node: Node
    edge: Edge | None = None  # from the parent
    prefix: str = ""
    child_indent: str = ""
    depth: int = 0


def format_tree(graph: Graph, *, ascii_only: bool) -> Iterator[str]:
    """Yield the lines of a forest in which each node is expanded once. At `_MAX_TREE_DEPTH` a new tree starts."""
    symbols = _ASCII_SYMBOLS if ascii_only else _UNICODE_SYMBOLS
    column_by_node = assign_columns(graph)
    expanded_nodes = set()
    for root in sorted(graph.nodes, key=lambda node: (column_by_node[node], not graph.outgoing_edges[node])):
        if root in expanded_nodes:
            continue
        stack = [_TreeEntry(root)]
        while stack:
            entry = stack.pop()
            line = _format_tree_line(entry, graph.nodes[entry.node])
            edges = graph.outgoing_edges[entry.node]
            if edges and entry.node in expanded_nodes:
                yield f"{line}  (see above)"
            elif edges and entry.depth >= _MAX_TREE_DEPTH:
                yield f"{line}  (goes on below)"
            else:
                yield line
                expanded_nodes.add(entry.node)
                stack += reversed(_build_child_entries(entry, edges, symbols))


def _build_child_entries(parent: _TreeEntry, edges: list[Edge], symbols: _TreeSymbols) -> list[_TreeEntry]:
    entries = []
    for number, edge in enumerate(edges, start=1):
        if number < len(edges):
            prefix = parent.child_indent + symbols.branch
            child_indent = parent.child_indent + symbols.indent
        else:
            prefix = parent.child_indent + symbols.last_branch
            child_indent = parent.child_indent + symbols.last_indent
        entries.append(_TreeEntry(edge.target, edge, prefix, child_indent, parent.depth + 1))
    return entries


def _format_tree_line(entry: _TreeEntry, note: str) -> str:
    name = entry.node.name
    if entry.node.kind == "dataset":
        name = f"<{name}>"
    parts = [name, note]
    if entry.edge and (edge_text := join_nonempty(", ", entry.edge.label, entry.edge.verdict)):
        parts.append(f"[{edge_text}]")
    return entry.prefix + join_nonempty("  ", *parts)


def format_mermaid(graph: Graph) -> str:
    node_ids = _assign_node_ids(graph)
    lines = ["flowchart LR"]
    for node, note in graph.nodes.items():
        shape = f"[{_quote_mermaid_label(node.name, note)}]"
        if node.kind == "dataset":
            shape = f"({shape})"
        lines.append(f"  {node_ids[node]}{shape}")
    for edge in graph.edges:
        arrow = "-.->" if edge.kind == "stagger" else "-->"
        if edge.label:
            arrow += f"|{_quote_mermaid_label(edge.label)}|"
        lines.append(f"  {node_ids[edge.source]} {arrow} {node_ids[edge.target]}")
    return "\n".join(lines)


def _quote_mermaid_label(*lines: str) -> str:
    escaped_lines = [
        _MERMAID_SPECIAL_CHARACTER.sub(lambda match: f"#{ord(match[0])};", sanitize_text(line)) for line in lines
    ]
    return '"' + join_nonempty("<br>", *escaped_lines) + '"'


def format_dot(graph: Graph) -> str:
    node_ids = _assign_node_ids(graph)
    lines = ["digraph {", "  rankdir=LR", "  node [shape=box]"]
    for node, note in graph.nodes.items():
        attributes = f"label={_quote_dot_label(node.name, note)}"
        if node.kind == "dataset":
            attributes += ", shape=ellipse"
        lines.append(f"  {node_ids[node]} [{attributes}]")
    for edge in graph.edges:
        attributes = f"label={_quote_dot_label(edge.label)}"
        if edge.kind == "stagger":
            attributes += ", style=dashed"
        lines.append(f"  {node_ids[edge.source]} -> {node_ids[edge.target]} [{attributes}]")
    source_ids = [node_ids[node] for node in graph.nodes if not graph.incoming_edges[node]]
    lines += [f"  {{rank=source; {' '.join(source_ids)}}}", "}"]
    return "\n".join(lines)


def _quote_dot_label(*lines: str) -> str:
    escaped_lines = [sanitize_text(line).translate(_DOT_ESCAPES) for line in lines]
    return '"' + join_nonempty(r"\n", *escaped_lines) + '"'


def _assign_node_ids(graph: Graph) -> dict[Node, str]:
    """Return identifiers that need no quoting in Mermaid or DOT."""
    return {node: f"n{index}" for index, node in enumerate(graph.nodes)}


def format_json(graph: Graph) -> str:
    column_by_node = assign_columns(graph)
    nodes = [
        {"id": node.id, "kind": node.kind, "name": node.name, "note": note, "column": column_by_node[node]}
        for node, note in graph.nodes.items()
    ]
    edges = [
        {
            "from": edge.source.id,
            "to": edge.target.id,
            "kind": edge.kind,
            "task": edge.source_task or None,
            "verdict": edge.verdict or None,
        }
        for edge in graph.edges
    ]
    return format_redacted_json({"nodes": nodes, "edges": edges})
