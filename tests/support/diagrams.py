"""Writes each graph's diagram and fields into docs/graphs.md: python -m tests.support.diagrams"""

import re
from pathlib import Path

from brain_graph import Brain

PAGE = Path(__file__).parents[2] / "docs/graphs.md"
GENERATED = re.compile(r"(<!-- generated: (\w+) -->\n).*?(<!-- end -->)", re.DOTALL)
_ENDS = {"__start__": "START([start])", "__end__": "END([end])"}


def diagram(graph):
    """LangGraph's own Mermaid sets colours that cannot be read on a dark page."""
    lines = [
        f"    {_ENDS.get(edge.source, edge.source)} {'-.->' if edge.conditional else '-->'}"
        f" {_ENDS.get(edge.target, edge.target)}"
        for edge in graph.get_graph().edges
    ]
    return "\n".join(["```mermaid", "flowchart TD", *lines, "```"])


def fields(heading, schema):
    rows = [f"| {heading} | Meaning |", "|---|---|"]
    for name, field in schema["properties"].items():
        mark = " (required)" if heading == "Input" and name in schema.get("required", ()) else ""
        rows.append(f"| `{name}`{mark} | {field.get('description', '')} |")
    return "\n".join(rows)


def current_page():
    def generated(match):
        graph = Brain().graph(match[2])
        given, returned = graph.get_input_jsonschema(), graph.get_output_jsonschema()
        parts = [diagram(graph), fields("Input", given), fields("Output", returned)]
        return match[1] + "\n" + "\n\n".join(parts) + "\n\n" + match[3]

    return GENERATED.sub(generated, PAGE.read_text(encoding="utf-8"))


if __name__ == "__main__":
    PAGE.write_text(current_page(), encoding="utf-8")
