"""Turns text into unit vectors, and steps aside when its model cannot be had."""

import logging
import re
import time
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from brain_graph.errors import SettingsError
from brain_graph.language.languages import latin_share
from brain_graph.llm.deadline import within
from brain_graph.search.embedding.local_model import (
    DEFAULT_MODEL,
    MULTILINGUAL_MODEL,
    USUAL_TOKENS,
    pooling,
    reads_only_english,
)
from brain_graph.search.embedding.outage import Outage, cause_of
from brain_graph.search.embedding.providers import LocalProvider, Provider, ServiceProvider
from brain_graph.settings import Settings
from brain_graph.vault.names import digest
from brain_graph.vault.storage.protocol import SharedVectors

Vector: TypeAlias = NDArray[np.float32]
_Embed: TypeAlias = Callable[[list[str]], Sequence[Any]]

log = logging.getLogger(__name__)

# The model's fingerprint is kept among its shared vectors, since a name may stand for many models.
FINGERPRINT = "fingerprint"
# A request has one timeout, and another for each so many characters.
_CHARS_PER_TIMEOUT = 8_000
_SHORTEST_CLIP = 100
_REST_AFTER_REFUSAL_SECONDS = 300
_REFUSALS = (401, 402, 403, 404)
# llama.cpp answers a text that is too long with 500, and Hugging Face's server with 413 or 424.
_MAY_BE_THE_INPUT = (None, 400, 413, 422, 424, 500)
_TOO_MANY = re.compile(r"batch size \d+|too many|inputs", re.IGNORECASE)
_TOO_LONG = re.compile(r"too (?:long|large)|context|tokens|length", re.IGNORECASE)
_LOCAL_MODELS = {"": DEFAULT_MODEL, "multilingual": MULTILINGUAL_MODEL}
_UNRELATED_TEXTS = (
    "Is this the same embedding model as before?",
    "Granite weathers slowly in a dry climate.",
    "She paid the invoice late and apologised.",
)


def as_rows(vectors: Sequence[bytes], dimensions: int = -1) -> Vector:
    return np.frombuffer(b"".join(vectors), np.float32).reshape(len(vectors), dimensions)


def dot(rows: Vector, vector: Vector) -> Vector:
    """Multiply each row by a vector. With `@`, BLAS would wake a thread on every core."""
    return np.asarray(np.einsum("ij,j->i", rows, vector))


def is_same_model(stored: bytes, fingerprint: Vector) -> bool:
    """Compare two fingerprints, which differ a little from one processor to the next."""
    other = np.frombuffer(stored, np.float32)
    return other.shape == fingerprint.shape and float(other @ fingerprint) > 0.98


class _WrongShapeError(Exception):
    """A reply that is not one vector of the known size for each text."""


class Embedder:
    """Embeds texts. It waits out a passing fault or a refusal, and works around a bad text."""

    def __init__(self, provider: Provider, name: str, timeout: float) -> None:
        self.name = name
        # None for a model in this process, which cannot stall.
        self.timeout = None if isinstance(provider, LocalProvider) else timeout
        # Why the latest text was left without a vector, if one was.
        self.rejection: str | None = None
        # Known after `verify`: a vector that tells this model from others, and what it makes of
        # texts with nothing in common, which is about 0 for some models and 0.7 for others.
        self.fingerprint: Vector | None = None
        self.unrelated_cosine = 0.0
        self.outage = Outage(f"The embedding model {name}")
        self.shared: SharedVectors | None = None
        self._provider = provider
        self._most_texts = 2_048

    @cached_property
    def english_only(self) -> bool:
        provider = self._provider
        return type(provider) is LocalProvider and reads_only_english(provider.name)

    def max_tokens(self) -> int | None:
        """How much of a text the model reads. None until a local one is downloaded."""
        provider = self._provider
        if isinstance(provider, LocalProvider | ServiceProvider):
            return provider.max_tokens()
        return USUAL_TOKENS

    def can_read(self, text: str) -> bool:
        """Whether the model reads this text's script. Otherwise it gets no vote."""
        return latin_share(text) >= 0.6 if self.english_only else bool(text.strip())

    def verify(self) -> bool:
        """Whether the model has answered, now or before."""
        if self.fingerprint is None:
            rows = self._attempt(lambda: self._request(self._queries, list(_UNRELATED_TEXTS)))
            if rows is not None:
                cosines = (rows @ rows.T)[np.triu_indices(len(rows), 1)]
                self.unrelated_cosine = float(cosines.mean().clip(0, 0.9))
                self.fingerprint = rows[0]
        return self.fingerprint is not None

    def verify_if_unnamed(self) -> None:
        """Verify a caller's object, which may be any model. A setting says which it is."""
        if not isinstance(self._provider, LocalProvider | ServiceProvider):
            self.verify()

    def documents(self, texts: list[str]) -> Vector | None:
        """One row for each text, of zeros if the model rejects it. None while it is unavailable."""
        if not self.verify():
            return None
        return self._attempt(lambda: self._in_parts(self._provider.embed_documents, texts))

    def lasting(self, texts: list[str]) -> Vector | None:
        """As `documents`, for vectors that a cache keeps: other machines are spared the work."""
        if not (shared := self.shared) or not self.verify() or self.fingerprint is None:
            return self.documents(texts)
        by_key = {digest(text): text for text in texts}
        known, made = shared.get(self.name, [FINGERPRINT, *by_key]), {}
        if not is_same_model(known.get(FINGERPRINT, b""), self.fingerprint):
            shared.drop_model(self.name)
            known, made = {}, {FINGERPRINT: self.fingerprint.tobytes()}
        if missing := [key for key in by_key if key not in known]:
            if (rows := self.documents([by_key[key] for key in missing])) is None:
                return None
            made |= {key: row.tobytes() for key, row in zip(missing, rows, strict=True)}
            # A text that the model rejected has zeros, and another try may go better.
            shared.put(self.name, {key: data for key, data in made.items() if any(data)})
        found = known | made
        return as_rows([found[digest(text)] for text in texts])

    def query(self, text: str) -> Vector | None:
        rows = (
            self._attempt(lambda: self._in_parts(self._queries, [text])) if self.verify() else None
        )
        return rows[0] if rows is not None and rows.any() else None

    def _queries(self, texts: list[str]) -> Sequence[Any]:
        return list(map(self._provider.embed_query, texts))

    def _attempt(self, embed: Callable[[], Vector]) -> Vector | None:
        if self.outage.is_waiting:
            return None
        started = time.monotonic()
        try:
            if isinstance(self._provider, ServiceProvider):
                self._provider.open()
                started = time.monotonic()
            rows = embed()
        except Exception as error:  # noqa: BLE001 - a provider may raise anything
            is_lasting = isinstance(error, SettingsError) or _status(error) in _REFUSALS
            self.outage.begin(error, started, _REST_AFTER_REFUSAL_SECONDS * is_lasting)
            return None
        self.outage.end()
        return rows

    def _in_parts(self, embed: _Embed, texts: list[str]) -> Vector:
        """Halve a request that the model rejects, and at last the one text that is left."""
        if len(texts) > (size := self._most_texts):
            parts = (texts[start : start + size] for start in range(0, len(texts), size))
            return np.concatenate([self._in_parts(embed, part) for part in parts])
        try:
            return self._request(embed, texts)
        except Exception as error:
            if not _may_be_the_input(error):
                raise
            # If this fails too, the fault is the model's.
            harmless = self._request(embed, [_UNRELATED_TEXTS[0]])
            cause = cause_of(error)
        if len(texts) > 1:
            half = (len(texts) + 1) // 2
            rows = [self._in_parts(embed, part) for part in (texts[:half], texts[half:])]
            if _TOO_MANY.search(cause):
                self._most_texts = min(self._most_texts, half)
            return np.concatenate(rows)
        if _TOO_LONG.search(cause) and (half := len(texts[0]) // 2) >= _SHORTEST_CLIP:
            return self._in_parts(embed, [texts[0][:half]])
        try:
            return self._request(embed, texts)
        except Exception as error:
            if not _may_be_the_input(error):
                raise
        is_news, self.rejection = (
            not self.rejection,
            (f"{self.name} rejected a text, which is found by its keywords alone: {cause}"),
        )
        if is_news:
            log.warning("%s", self.rejection)
        return np.zeros_like(harmless)

    def _request(self, embed: _Embed, texts: list[str]) -> Vector:
        if self.timeout is None:
            reply = embed(texts)
        else:
            seconds = self.timeout * (1 + sum(map(len, texts)) // _CHARS_PER_TIMEOUT)
            reply = within(seconds, lambda: embed(texts))
        sizes = {len(row) for row in reply}
        if self.fingerprint is not None:
            sizes.add(len(self.fingerprint))
        if len(reply) != len(texts):
            raise _WrongShapeError("it did not return one vector for each text")
        if len(sizes) > 1:
            raise _WrongShapeError(f"it returned vectors of different dimensions: {sorted(sizes)}")
        rows = np.asarray(reply, dtype=np.float32)
        if rows.ndim != 2 or not np.isfinite(rows).all():
            raise ValueError("it returned a vector that is not a list of numbers")
        lengths = np.linalg.norm(rows, axis=1, keepdims=True)
        return np.asarray(rows / np.maximum(lengths, 1e-12), dtype=np.float32)


def _status(error: Exception) -> object:
    response = getattr(error, "response", None)
    return getattr(error, "status_code", None) or getattr(response, "status_code", None)


def _may_be_the_input(error: Exception) -> bool:
    # By name too: each client has classes of its own for these.
    is_no_answer = isinstance(error, OSError | MemoryError | _WrongShapeError) or re.search(
        "Timeout|Connect", type(error).__name__
    )
    return not is_no_answer and _status(error) in _MAY_BE_THE_INPUT


def choose_embedder(settings: Settings, given: Provider | None) -> Embedder | None:
    timeout = settings.embedding_timeout_seconds
    if given is not None:
        traits = (getattr(given, key, None) for key in ("model", "model_name", "dimensions"))
        known = [str(trait) for trait in traits if isinstance(trait, str | int)]
        return Embedder(given, ":".join([type(given).__name__, *known]), timeout)
    service, _, name = settings.embeddings.partition(":")
    if service == "none":
        return None
    if service == "local":
        local = LocalProvider(_LOCAL_MODELS.get(name.lower(), name))
        # Vectors that were made without the prefix, or pooled otherwise, are another model's.
        parts = (local.name, pooling(local.name).replace("MEAN", ""), local.before_document)
        return Embedder(local, " ".join(filter(None, parts)).strip(), timeout)
    dimensions = settings.embedding_dimensions
    if (size := name.rpartition(":")[2]).isdigit():
        name, dimensions = name.rpartition(":")[0], int(size)
    provider = ServiceProvider(service, name, dimensions, settings)
    label = f"{service}:{name}:{dimensions or 'full'} {provider.before_document}"
    return Embedder(provider, label.strip(), timeout)
