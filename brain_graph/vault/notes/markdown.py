"""Puts remembered text into a generated note so that it stays text."""

import re
from collections.abc import Mapping

from brain_graph.language.blocks import inert
from brain_graph.language.sentences import one_line
from brain_graph.vault.notes.parsing import closing_fence, without_code

_RUNNING_FENCE = re.compile(r"(?im)^([ \t>]*(?:`{3,}|~{3,})[ \t]*)(?=dataview|tasks|js-engine|ad-)")


def inline(text: str) -> str:
    """Escape text for a list item or a heading, so that it starts no link, comment or block id."""
    line = inert(one_line(text).replace("[[", r"\[\["))
    return line.replace(" ^", r" \^").replace("```", r"\`\`\`")


def prose(text: str) -> str:
    """Escape Markdown so that it keeps its formatting, runs nothing and leaves no fence open."""
    text = _RUNNING_FENCE.sub(r"\1text ", text.strip())
    # In a block of code only Templater, which reads the raw file, would act.
    lines = zip(text.split("\n"), without_code(text, spans=False).split("\n"), strict=True)
    text = "\n".join(
        inert(line) if shown.strip() else line.replace("<%", "&lt;%").replace("\x1b", "")
        for line, shown in lines
    )
    return f"{text}\n{closing_fence(text)}".removesuffix("\n")


def bullets(lines: list[str]) -> str:
    return "\n".join(f"- {line}" for line in lines)


def body(title: str, sections: Mapping[str, str], lead: str = "") -> str:
    """Write a title, then each section that has something in it."""
    parts = [f"## {heading}\n\n{text}" for heading, text in sections.items() if text]
    return "\n\n".join(filter(None, [f"# {inline(title)}", lead, *parts]))
