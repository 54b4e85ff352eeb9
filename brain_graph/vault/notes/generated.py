"""Reconciles a note that we generate with what the user has done to it.

Every generated note goes through these steps, and its kind says only what an edit means:

- `rewrite` changes our part of the note, and keeps its encoding and line ends.
- `edited_properties` compares the note with what we last wrote.
- `users_part` takes away what is ours. The rest is searched, and outlives the note in `erase`.
"""

from collections.abc import Callable, Container, Mapping
from typing import Any

from brain_graph.errors import UnreadableFileError
from brain_graph.language.encodings import normalize
from brain_graph.vault import layout
from brain_graph.vault.erasure import Erasure
from brain_graph.vault.names import free_path
from brain_graph.vault.notes.edits import edit_note
from brain_graph.vault.notes.parsing import (
    Note,
    as_typed,
    parse_note,
    render_note,
    without_comments,
)
from brain_graph.vault.notes.regions import Region
from brain_graph.vault.transaction import Transaction
from brain_graph.vault.vault import Vault

# The values that the user has put in the place of ours, by property.
Edits = dict[str, list[str]]


def rewrite(vault: Vault, path: str, edit: Callable[[str], str], *, new: str | None = None) -> bool:
    """Apply `edit` to a note. One that cannot be read is left alone, with a warning and False.

    Args:
        new: The text to start from if the note is missing. Without it, the note stays missing.
    """
    with vault.transaction() as transaction:
        if new is not None and not transaction.exists(path):
            transaction.write(path, new)
        try:
            edit_note(transaction, path, edit)
        except UnreadableFileError as error:
            vault.warn(f"{path}: not updated, because {error}")
            return False
    return True


def edited_properties(written: Mapping[str, Any], note: Note) -> Edits:
    """Return the properties that no longer read as they were `written`. A deleted one is none."""
    edits = {}
    for key, value in written.items():
        shown = note.properties.get(key.lower())
        items = value if isinstance(value, list) else [value]
        if shown is None or shown == [str(item) for item in items if item is not None]:
            continue
        # Some values read back otherwise: the text "null" as nothing, and True as "true".
        if shown != parse_note(normalize(render_note({"a": value}, ""))).properties["a"]:
            edits[key] = shown
    return edits


def users_part(
    text: str,
    our_properties: Container[str],
    *,
    our_region: Region | None = None,
    is_our_line: Callable[[str], bool] = lambda line: False,
    comments: bool = True,
) -> str:
    """Return what the user added to a note: their properties as `key: value`, then their lines.

    Args:
        our_properties: The keys that we write, in lower case.
        our_region: The part that we rewrite, if the note has one.
        is_our_line: Tells the lines that we wrote outside that region.
        comments: False leaves out their comments, which are not searched.
    """
    note = parse_note(our_region.removed(text) if our_region else text)
    properties = (
        f"{key}: {', '.join(values)}"
        for key, values in note.properties.items()
        if values and key not in our_properties
    )
    lines = users_lines(note.body if comments else without_comments(note.body), is_our_line)
    return "\n".join(filter(None, [*properties, lines]))


def users_lines(body: str, is_ours: Callable[[str], bool]) -> str:
    """Return the lines that are not ours, with their paragraphs, and any comment on one that is.

    A line stays ours if an editor only changed its spacing, or it would outlive its record.
    """
    kept: list[str] = []
    is_after_ours = True
    for line, shown in zip(body.split("\n"), without_comments(body).split("\n"), strict=True):
        if not line.strip():
            kept += [] if is_after_ours else [line]
        elif not (is_after_ours := is_ours(as_typed(line).rstrip())):
            is_comment_on_ours = (
                line != shown and shown.strip() and is_ours(as_typed(shown).rstrip())
            )
            kept.append(line.replace(shown.strip(), "", 1).strip() if is_comment_on_ours else line)
    return "\n".join(kept).rstrip()


def erase(transaction: Transaction, path: str, users_text: str, erasure: Erasure) -> None:
    """Delete the note of something forgotten. `users_text` moves to a note of its own."""
    if users_text:
        beside = free_path(layout.CEO, "kept-from-a-forgotten-note", transaction.exists)
        transaction.write(beside, users_text + "\n")
        erasure.kept_notes.append(beside)
    transaction.delete(path)
    erasure.deleted_notes.append(path)
