"""The embedding providers that the `embeddings` setting can name."""

import os
import threading
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, Protocol

from brain_graph.errors import SettingsError
from brain_graph.search.local_model import load_model, texts_at_once

_WORTH_THREADS = 8
_SERVICES = {
    "openai": ("https://api.openai.com/v1", "OPENAI_API_KEY", "text-embedding-3-small"),
    "voyage": ("https://api.voyageai.com/v1", "VOYAGE_API_KEY", "voyage-3-lite"),
}


class Provider(Protocol):
    """The part of LangChain's `Embeddings` that we use."""

    def embed_documents(self, texts: list[str]) -> Sequence[Any]: ...

    def embed_query(self, text: str) -> Any: ...


class LocalProvider:
    def __init__(self, name: str) -> None:
        self._name = name

    def embed_documents(self, texts: list[str]) -> Sequence[Any]:
        model = load_model(self._name)

        def embed(text: str) -> Any:
            # In a batch, a quantised model's vector for a text depends on the texts beside it.
            return next(iter(model.passage_embed([text])))

        # Python starts no pool of threads once the main thread has ended.
        if len(texts) < _WORTH_THREADS or not threading.main_thread().is_alive():
            return list(map(embed, texts))
        with ThreadPoolExecutor(texts_at_once(self._name)) as threads:
            return list(threads.map(embed, texts))

    def embed_query(self, text: str) -> Any:
        return next(iter(load_model(self._name).query_embed(text)))


class ServiceProvider:
    """OpenAI or Voyage, whose embedding requests differ in two field names."""

    def __init__(
        self, service: str, name: str, base_url: str | None, dimensions: int | None
    ) -> None:
        default_url, self._key_variable, default_name = _SERVICES[service]
        self._url = (base_url or default_url).rstrip("/") + "/embeddings"
        self._needs_key = not base_url
        self._is_voyage = service == "voyage"
        self._request: dict[str, object] = {"model": name or default_name}
        if dimensions:
            self._request["output_dimension" if self._is_voyage else "dimensions"] = dimensions

    def embed_documents(self, texts: list[str]) -> Sequence[Any]:
        return self._post(texts, "document")

    def embed_query(self, text: str) -> Any:
        return self._post([text], "query")[0]

    def _post(self, texts: list[str], purpose: str) -> list[Any]:
        import httpx

        if not (key := os.environ.get(self._key_variable)) and self._needs_key:
            raise SettingsError(f"{self._key_variable} is not set")
        request = {**self._request, "input": texts}
        if self._is_voyage:
            request["input_type"] = purpose
        headers = {"Authorization": f"Bearer {key}"} if key else {}
        response = httpx.post(self._url, json=request, headers=headers, timeout=30)
        rows = response.raise_for_status().json()["data"]
        return [row["embedding"] for row in sorted(rows, key=lambda row: row.get("index", 0))]
