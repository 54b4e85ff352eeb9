"""The files that a new vault starts with, and the version of their format."""

import json

from brain_graph.errors import UnreadableFileError, VaultError
from brain_graph.language.encodings import decode
from brain_graph.vault import layout
from brain_graph.vault.storage.protocol import Storage

FORMAT_VERSION = 1

_SOUL = """\
---
type: soul
---

# Soul

<!-- Your agent reads this note before every answer. Comments and empty sections are left out. -->

## Identity

<!-- Who you are, and what the agent is to you. -->

## Principles

<!-- What it should always or never do. -->

## Relationships

<!-- The people who matter most. -->

## Preferences

<!-- Language, tone, length of answers. -->

## Vocabulary

<!-- Your own terms and what they mean. -->
"""

_README = """\
# This folder is your agent's memory

brain-graph keeps it. Start with [[_brain/soul|soul]], which tells the agent who you are.

| Folder | What is in it |
|---|---|
| `ceo/` | Meetings, decisions, people, commitments and debates. Edit the notes freely |
| `memory/`, `archive/` | Summaries of days, weeks and months, and your profile: `memory/facts.md` |
| `working/`, `tasks/` | What each conversation and task is in the middle of |
| `conversations/`, `akashic/`, `store/` | Logs of messages, events and stored items |
| `index/`, `locks/` | Caches. Deleting them loses nothing |
"""

_CONFIG = """\
# Settings for this vault. Arguments and BRAIN_* variables win over them.

# timezone = "Asia/Seoul"
# exclude_paths = ["node_modules", "dist", "Private"]
# model = "openai:gpt-4.1-mini"
"""

STARTER_FILES = {
    layout.SOUL: _SOUL,
    layout.README: _README,
    layout.CONFIG: _CONFIG,
    layout.FORMAT: json.dumps({"format_version": FORMAT_VERSION}) + "\n",
}
GITIGNORE = b"index/\nlocks/\n.journal\n"


def read_format_version(storage: Storage) -> int | None:
    """Return the vault's format version, or None. One newer than we know raises VaultError."""
    root = storage.location
    try:
        if (data := storage.read(layout.FORMAT)) is None:
            return None
        version = int(json.loads(decode(data))["format_version"])
    except NotADirectoryError as error:
        raise VaultError(f"{root} cannot be a vault: it or its _brain is not a folder") from error
    except (OSError, ValueError, KeyError, TypeError, UnreadableFileError) as error:
        raise VaultError(
            f"Cannot read the format version in {root}/{layout.FORMAT}: {error}"
        ) from error
    if version > FORMAT_VERSION:
        raise VaultError(
            f"{root} has format version {version}, and this brain-graph knows {FORMAT_VERSION};"
            " upgrade brain-graph to open it"
        )
    return version
