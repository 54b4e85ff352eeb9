"""Loads a prompt: the vault's own in `_brain/prompts/`, else that of `prompts_dir`, else ours."""

from collections.abc import Callable
from functools import cache
from pathlib import Path

from brain_graph.errors import NotFoundError, RefusedError, UnreadableFileError
from brain_graph.language.encodings import decode
from brain_graph.vault import layout
from brain_graph.vault.notes.parsing import parse_note
from brain_graph.vault.vault import Vault

_PACKAGE = Path(__file__).parent.parent


def load_prompt(name: str, vault: Vault) -> str:
    """Return the text of a prompt. An override that is empty or unreadable is warned of."""
    places: list[tuple[str | Path, Callable[[], str | None]]] = []
    path = f"{layout.PROMPTS}/{name}.md"
    places.append((path, lambda: vault.read_text(path) if vault.exists(path) else None))
    if file := vault.prompts_dir and vault.prompts_dir / f"{name}.md":
        places.append((file, lambda: decode(file.read_bytes()) if file.is_file() else None))
    for place, read in places:
        try:
            if (text := read()) is None:
                continue
            # Obsidian may have added properties, which are no part of the prompt.
            if own := parse_note(text).body.strip():
                return own
            vault.warn(f"{place}: is empty, so the built-in prompt is used")
        except (RefusedError, UnreadableFileError, OSError) as error:
            reason = str(error) if str(place) in str(error) else f"{place}: {error}"
            vault.warn(f"{reason}; the built-in prompt is used")
    return built_in_prompt(name)


@cache
def built_in_prompt(name: str) -> str:
    file = prompt_folder() / f"{name}.md"
    if not file.is_file():
        raise NotFoundError(f"There is no prompt named {name} in {file.parent}")
    return file.read_text(encoding="utf-8").strip()


def prompt_folder() -> Path:
    """Inside the package when it is installed from a wheel; beside it in a checkout."""
    shipped = _PACKAGE / "prompts"
    return shipped if shipped.is_dir() else _PACKAGE.parent / "prompts"
