"""Puts remembered text into a generated note so that it stays text."""

from collections.abc import Mapping

from brain_graph.text.length import one_line
from brain_graph.vault.notes import without_code


def inline(text: str) -> str:
    """Text for one line of a list or a heading, which can start no link, comment or block id."""
    line = one_line(text).replace("[[", r"\[\[").replace("<!--", "&lt;!--").replace("%%", r"%\%")
    return line.replace(" ^", r" \^").replace("```", r"\`\`\`")


def prose(text: str) -> str:
    """The user's Markdown as it is, but with a code fence that it leaves open closed."""
    text = text.strip().replace("<!-- brain:", "&lt;!-- brain:")
    endings = ("", *(f"\n{mark * length}" for length in (3, 4, 8, 100) for mark in "`~"))
    closed = (text + end for end in endings if without_code(f"{text}{end}\nx").endswith("x"))
    return next(closed, text)


def bullets(lines: list[str]) -> str:
    return "\n".join(f"- {line}" for line in lines)


def body(title: str, sections: Mapping[str, str], lead: str = "") -> str:
    """A title, then each section that has something in it."""
    parts = [f"## {heading}\n\n{text}" for heading, text in sections.items() if text]
    return "\n\n".join(filter(None, [f"# {inline(title)}", lead, *parts]))
