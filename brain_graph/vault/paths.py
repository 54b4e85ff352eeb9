"""Decides which of a vault's paths may be seen."""

import os
import re
from collections.abc import Callable, Iterable, Sequence
from difflib import get_close_matches
from functools import lru_cache
from pathlib import Path, PurePosixPath

from pathspec import GitIgnoreSpec

from brain_graph.errors import RefusedError, SettingsError
from brain_graph.language.encodings import normalize
from brain_graph.language.terms import fold
from brain_graph.settings import Settings
from brain_graph.vault import layout, obsidian
from brain_graph.vault.storage.protocol import Storage

_ALIKE = 0.7
# The name of a user's vault under the root of a `Brains`. PostgreSQL reads this pattern too.
USERS_NAME = "[^/]+-[0-9a-f]{24}"
# Up to the end of a user's folder, or to another spelling of a nested `_brain`.
_MAYBE_A_VAULT = re.compile(rf"(?i)(?<![^/]){USERS_NAME}[. ]*/|/(?={layout.BRAIN}[. ]*/)")
_PAGED = (".pdf", ".docx", ".doc")
_PART = re.compile(r"(?:#page=(\d{1,9}))?(?:#\d+)?$")


def is_paged(path: str) -> bool:
    """Whether it is a PDF or Word file, whose text is searched and gives no records."""
    return path.lower().endswith(_PAGED)


def file_and_page(source: str) -> tuple[str, int | None]:
    """Take apart the id of a passage, such as `Plan.md#2` or `Lease.pdf#page=3`."""
    found = _PART.search(source)
    return (
        (source[: found.start()], int(found[1]) if found[1] else None) if found else (source, None)
    )


def clean_path(path: str) -> str:
    """A path as typed, relative to the vault; refused when it points outside."""
    slashed = normalize(path).replace("\\", "/")
    parts = [part for part in slashed.split("/") if part not in ("", ".")]
    if ".." in parts or re.match(r"/|[A-Za-z]:/", slashed):
        raise RefusedError(f"{path} is outside the vault; use a path relative to it")
    if "\x00" in path:
        raise RefusedError("A path cannot hold a NUL character")
    return "/".join(parts)


def is_users_name(name: str) -> bool:
    return bool(re.fullmatch(USERS_NAME, name))


def as_any_system_reads(path: str) -> str:
    """One spelling for all that lead to the same file on some system."""
    return fold(_as_windows_reads(path))


def path_patterns(patterns: Sequence[str], setting: str) -> GitIgnoreSpec:
    """Patterns in .gitignore syntax, to match against folded paths."""
    lines = (fold(pattern).replace("\\", "/").removeprefix("./") for pattern in patterns)
    try:
        # A folder may well be called "#inbox"; here that is no comment.
        return GitIgnoreSpec.from_lines(re.sub(r"^#", r"\\#", line) for line in lines)
    except ValueError as error:
        raise SettingsError(f"{setting}: {error}") from error


def watched_files(patterns: Sequence[str]) -> Callable[[str], bool]:
    """A test for the user's own files that `watch.patterns` names."""
    spec = path_patterns(patterns, "watch.patterns")

    @lru_cache(maxsize=200_000)
    def is_watched(path: str) -> bool:
        # Word keeps a `~$Name.docx` beside a file that is open.
        is_lock = is_paged(path) and PurePosixPath(path).name.startswith("~$")
        return not (is_lock or layout.is_under(path, layout.BRAIN)) and spec.match_file(fold(path))

    return is_watched


class Visibility:
    """Applies the exclusions to paths: those of the settings, of Obsidian, and our own."""

    def __init__(
        self,
        storage: Storage,
        settings: Settings,
        caches: Iterable[str] = (),
        folder: Path | None = None,
    ) -> None:
        """`caches` are folders of the vault that hold this machine's index. `folder` is its own."""
        self.obsidian = obsidian.ObsidianSettings()
        self._storage = storage
        self._obeys_obsidian = settings.notes.obsidian_exclusions
        self._obsidian_files: list[str | None] = []
        patterns = [_as_meant(pattern, folder) for pattern in settings.exclude_paths]
        self._excluded = path_patterns(patterns, "exclude_paths")
        self._patterns = patterns
        usual = Settings.model_fields["exclude_paths"].default
        self._own_patterns = [pattern for pattern in patterns if pattern and pattern not in usual]
        self._caches = {layout.INDEX, layout.LOCKS, *caches}
        # Matching patterns costs more than the stat that a scan makes for each file.
        self.is_hidden = lru_cache(maxsize=200_000)(self._is_hidden)
        self.follow_obsidian()

    def follow_obsidian(self) -> None:
        """Read Obsidian's settings again if their files have changed."""
        files = list(map(self._storage.version, obsidian.FILES))
        if files != self._obsidian_files:
            self.obsidian = obsidian.read_settings(self._storage, self.obsidian)
            self._obsidian_files = files
            self.is_hidden.cache_clear()

    @property
    def rules(self) -> str:
        """A text that changes whenever the exclusions do. Empty while nothing can be excluded."""
        filters = self.obsidian.ignore_filters if self._obeys_obsidian else ()
        nested = ["nested vaults"] if self._storage.is_edited_outside else []
        return "\n".join((*nested, *self._own_patterns, *map(repr, filters)))

    def idle_exclusions(self, *, only_mistakes: bool = False) -> list[str]:
        """A warning for each pattern of the user's that hides nothing.

        `only_mistakes` leaves out those that may be meant for a folder that is yet to be made.
        """
        if not (own := [p for p in self._own_patterns if not p.startswith("!")]):
            return []
        theirs = self._users_paths()
        names = {
            fold(n): n for path in theirs for n in (path.rstrip("/"), PurePosixPath(path).name)
        }
        warnings = []
        for pattern in own:
            if _matches_any(pattern, theirs):
                continue
            typed = fold(pattern).replace("\\", "/").strip("/*")
            tries = (get_close_matches(t, names, 1, _ALIKE) for t in (typed, typed.split("/")[-1]))
            if close := next(filter(None, tries), None):
                warnings.append(f"{_idle(pattern)}; did you mean {names[close[0]]!r}?")
            elif not only_mistakes or re.match(r"/.+/.|[A-Za-z]:", pattern):
                warnings.append(_idle(pattern))
        return warnings

    def exclusions_in_use(self) -> list[str]:
        """The patterns of `exclude_paths` that hide something in this vault."""
        hidden = list(filter(self.is_hidden, self._users_paths()))
        return [pattern for pattern in self._patterns if _matches_any(pattern, hidden)]

    def _users_paths(self) -> list[str]:
        """Their files and folders, hidden ones too, but not what is inside those."""
        met: list[str] = []

        def is_hidden(path: str) -> bool:
            met.append(path)
            return self.is_hidden(path)

        self._storage.paths("", is_hidden)
        return [_as_windows_reads(p) for p in met if not layout.is_under(p, layout.BRAIN)]

    def hides_source(self, source: str) -> bool:
        """Whether a cited id is the path of an excluded file, or of a part of one."""
        return "." in source[1:] and self.is_hidden(file_and_page(source)[0])

    def _is_hidden(self, path: str) -> bool:
        """Whether a path is a dot-path, excluded, a cache or another vault's memory.

        A folder's path ends in a slash.
        """
        if path.startswith(".") or "/." in path or self._is_another_vaults(path):
            return True
        given, path = path, _as_windows_reads(path)
        if any(layout.is_under(path, cache) for cache in self._caches):
            return True
        if layout.is_under(path, layout.BRAIN):
            return False
        return self._excluded.match_file(fold(path)) or (
            self._obeys_obsidian and any(map(self.obsidian.excludes, {given, path}))
        )

    def _is_another_vaults(self, path: str) -> bool:
        """A nested `_brain/`, and all of a user's vault. Another nested vault's notes stay."""
        if f"/{layout.BRAIN}/" in path:
            return True
        # A folder that is only called alike, such as `Notes/_Brain`, has no such file.
        found = _MAYBE_A_VAULT.finditer(path)
        return any(self._storage.version(path[: f.end()] + layout.FORMAT) for f in found)

    def checked(self, path: str) -> str:
        """A path as typed, made clean. It is refused if hidden, or if a link leads out of sight."""
        if self.is_hidden(cleaned := clean_path(path)):
            raise RefusedError(f"{path} is hidden or excluded")
        if (target := self._storage.link_target(cleaned)) and self.is_hidden(target):
            raise RefusedError(f"{path} is a link to something hidden or excluded")
        return cleaned


def _matches_any(pattern: str, paths: Iterable[str]) -> bool:
    return any(map(path_patterns([pattern], "exclude_paths").match_file, map(fold, paths)))


def _idle(pattern: str) -> str:
    return f"exclude_paths: {pattern!r} hides nothing in this vault"


def _as_meant(pattern: str, folder: Path | None) -> str:
    """Without stray spaces, and relative to the vault if it was copied as a whole path."""
    pattern = pattern.strip()
    whole = Path(os.path.expanduser(pattern))  # noqa: PTH111 - this one leaves an unknown `~name`
    if folder and whole.is_absolute():
        inside = next((p for p in (whole, whole.resolve()) if p.is_relative_to(folder)), None)
        if inside:
            # A path is no pattern: the brackets in `[Old] Taxes` stand for themselves.
            pattern = "/" + re.sub(r"\[", "[[]", inside.relative_to(folder).as_posix())
    return _as_windows_reads(pattern)


def _as_windows_reads(path: str) -> str:
    """Windows drops the dots and spaces that end a name: there, `Private./a.md` is private."""
    return re.sub(r"(?<=[^./\\ *])[. ]+(?=[/\\]|$)", "", path)
