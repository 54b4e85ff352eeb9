"""The settings: defaults and rules, which source wins, and their types as keyword arguments.

A test keeps the settings and the keyword arguments in step.
"""

import os
import tomllib
from collections.abc import Mapping, Sequence
from functools import cache, lru_cache
from pathlib import Path
from typing import Annotated, Any, Literal, TypeAlias, TypedDict
from zoneinfo import ZoneInfo, available_timezones

import platformdirs
from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    SecretStr,
    ValidationError,
    field_validator,
)
from pydantic_settings import BaseSettings, EnvSettingsSource, NoDecode, SettingsConfigDict

from brain_graph.errors import SettingsError, UnreadableFileError, describe_invalid
from brain_graph.language.encodings import decode
from brain_graph.language.fields import IgnoreCase, split_list
from brain_graph.language.languages import Language

Names = Annotated[tuple[str, ...], NoDecode, BeforeValidator(split_list)]
Share = Annotated[float, Field(ge=0, le=1)]
Hour = Annotated[int, Field(ge=0, le=24)]
# What LangChain's `init_embeddings` knows, which is too slow to import for a check.
_LANGCHAIN_EMBEDDINGS = (
    *("azure_ai", "azure_openai", "bedrock", "cohere", "google_genai", "google_vertexai"),
    *("huggingface", "mistralai", "ollama"),
)

# A list, or its items in one text with commas between.
NameList: TypeAlias = Sequence[str]


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


class WatchSettings(Section):
    patterns: Names = ("**/*.md", "**/*.canvas", "**/*.pdf", "**/*.docx", "**/*.doc")
    debounce_ms: int = Field(1000, ge=0, le=600_000)


class NotesSettings(Section):
    tasks: bool = True
    meetings: bool = True
    decisions: bool = True
    people: bool = True
    questions: bool = True
    patch_tasks: bool = False
    obsidian_exclusions: bool = True


class SearchSettings(Section):
    fusion: Annotated[Literal["score", "rrf"], IgnoreCase] = "score"
    rrf_k: int = Field(60, ge=1)
    mmr_lambda: Share = 0.7
    decay_half_life_days: float = Field(30, gt=0)
    decay_weight: Share = 0.1
    evergreen_tags: Names = ("evergreen", "permanent", "core")


class ConsolidationSettings(Section):
    micro_events: int = Field(20, ge=1)
    micro_interval_minutes: float = Field(30, gt=0)
    automatic: bool = True
    quotes: bool = True


class ExtractionSettings(Section):
    pause_seconds: float = Field(300, ge=0, le=3600)
    batch_messages: int = Field(12, ge=1, le=100)
    backlog_messages: int = Field(200, ge=1)


class HeartbeatSettings(Section):
    max_tokens: int = Field(3000, ge=0)
    resting_tokens: int = Field(500, ge=0)
    max_thread_tokens: int = Field(12_000, ge=0)
    ttl_minutes: float = Field(30, ge=0)


class ProactiveSettings(Section):
    enabled: bool = True
    daily_budget: int = Field(3, ge=0)
    min_interval_minutes: float = Field(30, ge=0)
    quiet_hours: Annotated[tuple[Hour, Hour], NoDecode] = (22, 8)
    threshold: Share = 0.6

    @field_validator("quiet_hours", mode="before")
    @classmethod
    def _read_hours(cls, value: object) -> object:
        if value is None or value == [] or value == () or value == "":
            return (0, 0)
        if isinstance(value, str):
            return split_list(value.replace("to", ",").replace("-", ",").replace(":00", ""))
        if isinstance(value, Mapping):
            return (value.get("start"), value.get("end"))
        return value


DebateRole = Literal[
    "framer", "researcher", "advocate", "devils_advocate", "analyst", "judge", "reviewer"
]


class DebateSettings(Section):
    rounds: int = Field(1, ge=0, le=5)
    models: dict[DebateRole, str] = {}


class Settings(BaseModel):
    """Every setting. docs/settings.md says what each one does."""

    # An error must not quote a password.
    model_config = ConfigDict(
        extra="forbid", frozen=True, protected_namespaces=(), hide_input_in_errors=True
    )

    timezone: str | None = None
    language: Annotated[Language | None, IgnoreCase] = None
    me: Names = ()
    shared: bool = False
    retention_days: float | None = Field(None, gt=0, le=36_500)
    retention_kinds: Names = ()
    instructions: str = Field("", max_length=10_000)
    prompts_dir: Path | None = None
    model: str | None = None
    model_base_url: str | None = None
    model_timeout_seconds: float = Field(60, gt=0)
    model_max_retries: int = Field(2, ge=0, le=10)
    model_context_tokens: int = Field(8000, ge=1000)
    daily_tokens: int | None = Field(None, ge=0)
    embeddings: str = "local"
    embedding_dimensions: int | None = Field(None, ge=1)
    embedding_base_url: str | None = None
    embedding_timeout_seconds: float = Field(8, gt=0)
    chroma_url: str | None = None
    chroma_headers: dict[str, str] = Field({}, repr=False)
    chroma_tenant: str = "default_tenant"
    chroma_database: str = "default_database"
    chroma_timeout_seconds: float = Field(5, gt=0)
    database_url: SecretStr | None = None
    database_timeout_seconds: float = Field(10, gt=0, le=3600)
    cache_max_mb: float = Field(2000, gt=0)
    cache_check_seconds: float = Field(15, gt=0, le=86_400)
    index_dir: Path = Path("_brain/index")
    exclude_paths: Names = ("node_modules", "dist", ".git")
    watch: WatchSettings = WatchSettings()
    notes: NotesSettings = NotesSettings()
    search: SearchSettings = SearchSettings()
    consolidation: ConsolidationSettings = ConsolidationSettings()
    extraction: ExtractionSettings = ExtractionSettings()
    heartbeat: HeartbeatSettings = HeartbeatSettings()
    proactive: ProactiveSettings = ProactiveSettings()
    debate: DebateSettings = DebateSettings()

    @field_validator("timezone", mode="before")
    @classmethod
    def _known_zone(cls, value: object) -> str | None:
        if value is None or isinstance(value, ZoneInfo):
            return value.key if value else None
        zones = _zones()
        if str(value).strip().lower() not in zones:
            raise ValueError(f"{value!r} is not an IANA time zone, such as 'Asia/Seoul'")
        return zones[str(value).strip().lower()]

    @field_validator("language", mode="before")
    @classmethod
    def _language_code(cls, value: object) -> object:
        names = {"english": "en", "korean": "ko", "한국어": "ko", "auto": None}
        return names.get(value.lower(), value) if isinstance(value, str) else value

    @field_validator("prompts_dir")
    @classmethod
    def _existing_folder(cls, value: Path | None) -> Path | None:
        if value and not value.expanduser().is_dir():
            raise ValueError(f"{value} is not a folder")
        return value and value.expanduser().resolve()

    @field_validator("embeddings")
    @classmethod
    def _known_provider(cls, value: str) -> str:
        provider, colon, name = value.strip().partition(":")
        if provider.lower() not in ("local", "openai", "voyage", "none") and not (
            name and provider.lower() in _LANGCHAIN_EMBEDDINGS
        ):
            others = ", ".join(_LANGCHAIN_EMBEDDINGS)
            raise ValueError(
                f"use local, local:NAME, openai:NAME, voyage:NAME or none; or with :NAME, {others}"
            )
        return provider.lower() + colon + name


class _Environment(BaseSettings, Settings):
    """Tells pydantic-settings how the settings are named as environment variables."""

    model_config = SettingsConfigDict(
        env_prefix="BRAIN_", env_nested_delimiter="__", env_ignore_empty=True
    )


@cache
def _zones() -> dict[str, str]:
    """Map the time zones' lower-case names to their own. Listing them opens hundreds of files."""
    return {zone.lower(): zone for zone in available_timezones()}


def load_settings(
    arguments: Mapping[str, Any], vault_config: tuple[str, bytes] = ("", b"")
) -> Settings:
    """Merge the settings: arguments win over the environment, the vault's file and the user's.

    `vault_config` is the name and content of the vault's file.
    """
    user_config = platformdirs.user_config_path("brain-graph") / "config.toml"
    if "database_url" in (own := _parse_toml(*vault_config)):
        raise SettingsError(
            f"{vault_config[0]}: database_url cannot be set inside a vault;"
            " give it as an argument, as BRAIN_DATABASE_URL or in your own config.toml"
        )
    variables = tuple(
        (name, os.environ[name]) for name in os.environ if name[:6].upper() == "BRAIN_"
    )
    layers = [
        (str(user_config), _read_toml(user_config)),
        (vault_config[0], own),
        ("BRAIN_* environment variables", _read_environment(variables)),
        ("arguments", dict(arguments)),
    ]
    merged: dict[str, Any] = {}
    for origin, values in layers:
        for key, value in check_settings(values, origin).model_dump(exclude_unset=True).items():
            merged[key] = {**merged.get(key, {}), **value} if isinstance(value, dict) else value
    return Settings(**merged)


def check_settings(values: Mapping[str, Any], origin: str) -> Settings:
    """Validate the settings of one source. An error names `origin`."""
    try:
        return Settings(**{name.lower(): value for name, value in values.items()})
    except ValidationError as error:
        raise SettingsError(f"{origin}: {describe_invalid(error)}") from error


def _read_toml(path: Path) -> dict[str, Any]:
    try:
        return _parse_toml(str(path), path.read_bytes())
    except (FileNotFoundError, NotADirectoryError):
        return {}
    except OSError as error:
        raise SettingsError(f"{path}: {error}") from error


def _parse_toml(origin: str, data: bytes) -> dict[str, Any]:
    try:
        return tomllib.loads(decode(data))
    except (UnreadableFileError, tomllib.TOMLDecodeError) as error:
        raise SettingsError(f"{origin}: {error}") from error


@lru_cache(maxsize=1)
def _read_environment(variables: tuple[tuple[str, str], ...]) -> Mapping[str, Any]:
    """Parse the environment. That is slow, so it is done again only when `variables` change."""
    try:
        return EnvSettingsSource(_Environment)()
    except ValueError as error:
        raise SettingsError(f"BRAIN_* environment variables: {error}") from error


class WatchArguments(TypedDict, total=False):
    patterns: NameList
    debounce_ms: int


class NotesArguments(TypedDict, total=False):
    tasks: bool
    meetings: bool
    decisions: bool
    people: bool
    questions: bool
    patch_tasks: bool
    obsidian_exclusions: bool


class SearchArguments(TypedDict, total=False):
    fusion: str
    rrf_k: int
    mmr_lambda: float
    decay_half_life_days: float
    decay_weight: float
    evergreen_tags: NameList


class ConsolidationArguments(TypedDict, total=False):
    micro_events: int
    micro_interval_minutes: float
    automatic: bool
    quotes: bool


class ExtractionArguments(TypedDict, total=False):
    pause_seconds: float
    batch_messages: int
    backlog_messages: int


class HeartbeatArguments(TypedDict, total=False):
    max_tokens: int
    resting_tokens: int
    max_thread_tokens: int
    ttl_minutes: float


class ProactiveArguments(TypedDict, total=False):
    enabled: bool
    daily_budget: int
    min_interval_minutes: float
    quiet_hours: Sequence[int] | Mapping[str, int] | str | None
    threshold: float


class DebateArguments(TypedDict, total=False):
    rounds: int
    models: Mapping[str, str]


class SettingsArguments(TypedDict, total=False):
    """All but `model` and `embeddings`, which may also be objects."""

    timezone: str | ZoneInfo | None
    language: str | None
    me: NameList
    shared: bool
    retention_days: float | None
    retention_kinds: NameList
    instructions: str
    prompts_dir: str | os.PathLike[str] | None
    model_base_url: str | None
    model_timeout_seconds: float
    model_max_retries: int
    model_context_tokens: int
    daily_tokens: int | None
    embedding_dimensions: int | None
    embedding_base_url: str | None
    embedding_timeout_seconds: float
    chroma_url: str | None
    chroma_headers: Mapping[str, str]
    chroma_tenant: str
    chroma_database: str
    chroma_timeout_seconds: float
    database_url: str | None
    database_timeout_seconds: float
    cache_max_mb: float
    cache_check_seconds: float
    index_dir: str | os.PathLike[str]
    exclude_paths: NameList
    watch: WatchArguments
    notes: NotesArguments
    search: SearchArguments
    consolidation: ConsolidationArguments
    extraction: ExtractionArguments
    heartbeat: HeartbeatArguments
    proactive: ProactiveArguments
    debate: DebateArguments
