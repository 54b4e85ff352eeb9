"""Takes forgotten text out of the summaries that cite no ids, and out of the notes of all."""

import json
import re
from collections.abc import Iterable
from typing import Any

from brain_graph.language.sentences import one_line, sentences
from brain_graph.vault import layout
from brain_graph.vault.erasure import MIN_TELLING_BYTES
from brain_graph.vault.notes.edits import edit_note
from brain_graph.vault.rewriting import needles
from brain_graph.vault.vault import Vault
from brain_graph.workflows.consolidation.files import EARLIER, SummaryFiles
from brain_graph.workflows.consolidation.markdown import plain
from brain_graph.workflows.consolidation.summary import FOLDERS

FORGOTTEN = "[forgotten]"

_OUR_FIELD = needles(["fingerprint"])
_WORD = re.compile(r"[^\W_]+")


def scrub(vault: Vault, files: SummaryFiles, texts: Iterable[str]) -> None:
    """Replace each of `texts`, and each of their sentences, wherever a summary quotes it."""
    whole = [one_line(text) for text in texts]
    quotes = {part for text in whole for part in (text, *sentences(text)) if _is_telling(part)}
    if not quotes:
        return
    # A summary that quotes a text, or a part of it, holds the longest word of that part.
    words = (max(words, key=len) for quote in quotes if (words := _WORD.findall(quote)))
    ends = (word for text in whole for word in _end_words(text))
    holding = needles(parts=[*words, *ends])
    folders = (*FOLDERS.values(), EARLIER, layout.WORKING)
    paths = [
        path
        for folder in folders
        for path in vault.holding(folder, holding)
        if folder != layout.WORKING or ".working_memory." in path
    ]
    # Ours are rebuilt from the sources, and what they still quote is not forgotten.
    ours = set(vault.storage.holding([p for p in paths if p.endswith(".json")], _OUR_FIELD))
    foreign = [p for p in paths if p.endswith(".json") and (p.startswith(EARLIER) or p not in ours)]
    # The plugin cuts long text short, and keeps only the end of some questions.
    pieces = (one_line(s).removesuffix("...") for p in foreign for s in _strings(files.fields(p)))
    quotes |= {p for p in pieces if _is_sentence(p) and any(p in text for text in whole)}
    spellings = {form for quote in quotes for form in _spellings(quote)}
    pattern = re.compile("|".join(map(_loosely, sorted(spellings, key=len, reverse=True))))
    for path in (path for path in paths if path in foreign or path.endswith(".md")):
        # One at a time, so that no other writer waits for all of them.
        with vault.transaction() as transaction:
            edit_note(transaction, path, lambda text: pattern.sub(FORGOTTEN, text))


def _end_words(text: str) -> list[str]:
    """Pick the longest of its first three words and of its last three, which a cut text keeps."""
    words = _WORD.findall(text)
    return [max(part, key=len) for part in (words[:3], words[-3:]) if part]


def _is_telling(text: str) -> bool:
    return len(text.encode()) >= MIN_TELLING_BYTES


def _is_sentence(text: str) -> bool:
    return _is_telling(text) and len(text.split()) >= 3


def _strings(value: Any) -> list[str]:
    if isinstance(value, dict | list):
        parts = value.values() if isinstance(value, dict) else value
        return [text for part in parts for text in _strings(part)]
    return [value] if isinstance(value, str) else []


def _spellings(text: str) -> set[str]:
    return {text, plain(text), json.dumps(text, ensure_ascii=False)[1:-1], json.dumps(text)[1:-1]}


def _loosely(text: str) -> str:
    """Make a pattern in which any white space may part the words, also as JSON spells it."""
    return r"(?:\s|\\[nrt])+".join(map(re.escape, text.split()))
