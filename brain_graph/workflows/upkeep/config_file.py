"""Reads and changes a vault's config.toml, and converts the config of opencode-plugin-brain."""

import json
import re
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import tomli_w

from brain_graph.errors import InvalidInputError, SettingsError, UnreadableFileError
from brain_graph.language.encodings import decode
from brain_graph.language.fields import split_list
from brain_graph.settings import Settings, check_settings
from brain_graph.vault import layout
from brain_graph.vault.transaction import Transaction
from brain_graph.vault.vault import Vault

_TOML_COMMENT = re.compile(r""""(?:\\.|[^"\\\n])*"|'[^'\n]*'|(#.*)""")

PLUGIN_CONFIG = "opencode-plugin-brain.json"

_SAME = (
    "watch.patterns watch.debounce_ms consolidation.micro_interval_minutes search.mmr_lambda"
    " search.rrf_k proactive.enabled proactive.threshold proactive.daily_budget"
    " proactive.min_interval_minutes"
)
_RENAMED = {
    **{key: key for key in _SAME.split()},
    "consolidation.decay_half_life_days": "search.decay_half_life_days",
    "consolidation.evergreen_tags": "search.evergreen_tags",
}
_STRING_OR_COMMENT = re.compile(r'("(?:\\.|[^"\\])*")|//[^\n]*|/\*.*?(?:\*/|\Z)', re.DOTALL)
_STRING_OR_LAST_COMMA = re.compile(r'("(?:\\.|[^"\\])*")|,(?=\s*[}\]])')


def read_config(transaction: Transaction) -> dict[str, Any]:
    return dict(dotted(tomllib.loads(_text(transaction))))


def write_config(transaction: Transaction, values: dict[str, Any]) -> None:
    """Replace the settings with `values`. The file's comments are kept, above them."""
    if nested(values) != tomllib.loads(text := _text(transaction)):
        comments = "".join(f"{found}\n" for found in _TOML_COMMENT.findall(text) if found)
        transaction.write(layout.CONFIG, f"{comments}\n{tomli_w.dumps(nested(values))}")


def dotted(values: dict[str, Any]) -> Iterator[tuple[str, Any]]:
    for key, value in values.items():
        if isinstance(value, dict):
            yield from ((f"{key}.{name}", item) for name, item in value.items() if item is not None)
        elif value is not None:
            yield key, value


def nested(values: dict[str, Any]) -> dict[str, Any]:
    nested: dict[str, Any] = {}
    for key, value in values.items():
        section, _, name = key.rpartition(".")
        (nested.setdefault(section, {}) if section else nested)[name] = value
    return nested


def _text(transaction: Transaction) -> str:
    return decode(transaction.read(layout.CONFIG) or b"")


@dataclass(frozen=True)
class Conversion:
    """The settings that were written, the plugin's keys that have no match, and what went wrong."""

    converted: dict[str, Any]
    unused: list[str]
    problems: list[str]


def read_plugin_config(file: Path) -> dict[str, Any]:
    """The plugin's settings by dotted key. Its manual shows comments, so they are allowed."""
    try:
        text = decode(file.read_bytes())
        for pattern in (_STRING_OR_COMMENT, _STRING_OR_LAST_COMMA):
            text = pattern.sub(lambda match: match[1] or "\n" * match[0].count("\n"), text)
        config = json.loads(text)
    except (ValueError, RecursionError, UnreadableFileError) as error:
        raise InvalidInputError(f"{file}: is not valid JSON: {error}") from error
    if not isinstance(config, dict):
        raise InvalidInputError(f"{file}: must hold a JSON object")
    return dict(dotted(config["brain"] if isinstance(config.get("brain"), dict) else config))


def convert_plugin_config(vault: Vault, file: Path) -> Conversion:
    """Add the plugin's settings to the vault's. Those it has win, and its comments are kept."""
    theirs = read_plugin_config(file)
    theirs.pop("vault_path", None)
    converted, problems = {}, []
    with vault.transaction() as transaction:
        ours = read_config(transaction)
        for key, value in _translated(theirs):
            try:
                check_settings(nested({key: value}), file.name)
            except SettingsError as error:
                problems.append(str(error))
                continue
            if ours.setdefault(key, value) == value:
                converted[key] = value
            else:
                problems.append(f"{key} is already set in {layout.CONFIG}, and is left as it is")
        write_config(transaction, ours)
    return Conversion(converted, sorted(theirs), problems)


def _translated(theirs: dict[str, Any]) -> Iterator[tuple[str, Any]]:
    """Our keys and values. What is used is taken out of `theirs`."""
    for old, new in _RENAMED.items():
        if old in theirs:
            yield new, theirs.pop(old)
    lists = [split_list(theirs.pop(key, [])) for key in ("exclude_paths", "watch.ignore")]
    if excluded := [path for paths in lists if isinstance(paths, list) for path in paths if path]:
        yield "exclude_paths", [*Settings().exclude_paths, *excluded]
    switches = [theirs.pop(f"search.temporal_decay{end}", True) for end in ("", "_enabled")]
    if any(str(switch).lower() == "false" for switch in switches):
        yield "search.decay_weight", 0
    hours = [theirs.pop(f"proactive.quiet_hours_{edge}", None) for edge in ("start", "end")]
    if hours != [None, None]:
        usual = Settings().proactive.quiet_hours
        yield "proactive.quiet_hours", [usual[n] if h is None else h for n, h in enumerate(hours)]
    if provider := str(theirs.pop("embedding.provider", "")).lower():
        model = theirs.pop("embedding.model", None)
        name = "none" if provider == "null" else f"{provider}:{model}" if model else provider
        yield "embeddings", name
        if provider in ("openai", "voyage") and "embedding.dimensions" in theirs:
            yield "embedding_dimensions", theirs.pop("embedding.dimensions")
