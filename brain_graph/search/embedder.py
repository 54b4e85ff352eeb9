"""Turns text into unit vectors, and steps aside when its model cannot be had."""

import time
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from brain_graph.search.local_model import DEFAULT_MODEL, reads_only_english
from brain_graph.search.outage import Outage
from brain_graph.search.providers import LocalProvider, Provider, ServiceProvider
from brain_graph.settings import Settings
from brain_graph.text.language import latin_share

Vector: TypeAlias = NDArray[np.float32]

_UNRELATED_TEXTS = (
    "Is this the same embedding model as before?",
    "Granite weathers slowly in a dry climate.",
    "She paid the invoice late and apologised.",
)


def as_rows(vectors: Sequence[bytes], dimensions: int = -1) -> Vector:
    return np.frombuffer(b"".join(vectors), np.float32).reshape(len(vectors), dimensions)


def dot(rows: Vector, vector: Vector) -> Vector:
    """Not `@`: BLAS would wake a thread on every core, which costs more than the sums."""
    return np.asarray(np.einsum("ij,j->i", rows, vector))


class Embedder:
    def __init__(self, provider: Provider, name: str, *, english_only: bool = False) -> None:
        self.name = name
        # Known after `verify`: a vector that tells this model from others, and what it makes of
        # texts with nothing in common, which is about 0 for some models and 0.7 for others.
        self.fingerprint: Vector | None = None
        self.unrelated_cosine = 0.0
        self.outage = Outage(f"The embedding model {name}")
        self._provider = provider
        self.english_only = english_only

    def can_read(self, text: str) -> bool:
        """A model gets no vote on a script that it cannot read."""
        return latin_share(text) >= 0.6 if self.english_only else bool(text.strip())

    def verify(self) -> bool:
        """Whether the model has answered, now or before."""
        if self.fingerprint is None:
            texts = _UNRELATED_TEXTS
            rows = self._attempt(lambda: list(map(self._provider.embed_query, texts)), len(texts))
            if rows is not None:
                cosines = (rows @ rows.T)[np.triu_indices(len(rows), 1)]
                self.unrelated_cosine = float(cosines.mean().clip(0, 0.9))
                self.fingerprint = rows[0]
        return self.fingerprint is not None

    def verify_if_unnamed(self) -> None:
        """A caller's object may be any model, whereas a setting says which it is."""
        if not isinstance(self._provider, LocalProvider | ServiceProvider):
            self.verify()

    def documents(self, texts: list[str]) -> Vector | None:
        """One row for each text, or None while the model is unavailable."""
        return self._attempt(lambda: self._provider.embed_documents(texts), len(texts))

    def query(self, text: str) -> Vector | None:
        rows = self._attempt(lambda: [self._provider.embed_query(text)], 1)
        return None if rows is None else rows[0]

    def _attempt(self, embed: Callable[[], Sequence[Any]], count: int) -> Vector | None:
        if self.outage.is_waiting:
            return None
        started = time.monotonic()
        try:
            rows = np.asarray(embed(), dtype=np.float32)
            if rows.ndim != 2 or len(rows) != count or not np.isfinite(rows).all():
                raise ValueError("it did not return one vector for each text")
        except Exception as error:  # noqa: BLE001 - a provider may raise anything
            self.outage.begin(error, started)
            return None
        self.outage.end()
        lengths = np.linalg.norm(rows, axis=1, keepdims=True)
        return np.asarray(rows / np.maximum(lengths, 1e-12), dtype=np.float32)


def choose_embedder(settings: Settings, given: Provider | None) -> Embedder | None:
    if given is not None:
        traits = (getattr(given, key, None) for key in ("model", "model_name", "dimensions"))
        known = [str(trait) for trait in traits if isinstance(trait, str | int)]
        return Embedder(given, ":".join([type(given).__name__, *known]))
    service, _, name = settings.embeddings.partition(":")
    if service == "none":
        return None
    if service == "local":
        name = name or DEFAULT_MODEL
        return Embedder(LocalProvider(name), name, english_only=reads_only_english(name))
    dimensions = settings.embedding_dimensions
    if (size := name.rpartition(":")[2]).isdigit():
        name, dimensions = name.rpartition(":")[0], int(size)
    provider = ServiceProvider(service, name, settings.embedding_base_url, dimensions)
    return Embedder(provider, f"{service}:{name}:{dimensions or 'full'}")
