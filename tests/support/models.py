"""Scripted chat models, and a loopback server that speaks OpenAI's chat protocol."""

import json
import re
import threading
import time
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count
from typing import Any

from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage
from langchain_core.outputs import ChatGeneration, ChatResult
from pydantic import BaseModel, Field, PrivateAttr

from brain_graph.vault.prompts import built_in_prompt, prompt_folder

INPUT_TOKENS, OUTPUT_TOKENS = 11, 7
_calls = count()


@dataclass
class Call:
    """One request, as the model saw it."""

    messages: list[tuple[str, str]]
    body: dict = field(default_factory=dict)
    at: float = field(default_factory=time.monotonic)

    @property
    def text(self):
        return "\n".join(content for _, content in self.messages)

    @property
    def prompt(self):
        """The name of the built-in prompt that the request starts with, if any."""
        names = (file.stem for file in prompt_folder().glob("*.md"))
        fitting = [name for name in names if self.text.startswith(built_in_prompt(name))]
        return max(fitting, key=lambda name: len(built_in_prompt(name)), default=None)

    def block(self, tag):
        """The data under one key of `Model.ask`."""
        found = re.search(rf"<{tag}>\n(.*?)\n</{tag}>", self.text, re.DOTALL)
        return found[1] if found else None


class Script:
    """Replies in order; the last one repeats. A function gets the `Call` and gives the reply."""

    def __init__(self, replies):
        self.replies = list(replies)
        self.calls = []
        self._lock = threading.Lock()

    def reply_to(self, call):
        with self._lock:
            reply = self.replies[min(len(self.calls), len(self.replies) - 1)]
            self.calls.append(call)
        reply = reply(call) if callable(reply) else reply
        if isinstance(reply, BaseModel) and not isinstance(reply, AIMessage):
            return reply.model_dump_json()
        return json.dumps(reply, ensure_ascii=False) if isinstance(reply, dict | list) else reply


def by_prompt(replies):
    """A reply for each prompt name, for steps that run in any order. Others get no reply."""

    def choose(call):
        reply = replies.get(call.prompt, "")
        return reply(call) if callable(reply) else reply

    return choose


class ScriptedModel(BaseChatModel):
    """A reply is text, a dict or pydantic object (sent as JSON), an AIMessage or an exception."""

    replies: list[Any] = Field(default_factory=lambda: [""])
    _script: Script = PrivateAttr()

    def model_post_init(self, context):
        super().model_post_init(context)
        self._script = Script(self.replies)

    @property
    def calls(self):
        return self._script.calls

    @property
    def _llm_type(self):
        return "scripted"

    def bind_tools(self, tools, **kwargs):
        return self

    def _generate(self, messages, stop=None, run_manager=None, **kwargs):
        reply = self._script.reply_to(Call([(m.type, m.text) for m in messages]))
        if isinstance(reply, BaseException):
            raise reply
        used = {
            "input_tokens": INPUT_TOKENS,
            "output_tokens": OUTPUT_TOKENS,
            "total_tokens": INPUT_TOKENS + OUTPUT_TOKENS,
        }
        if isinstance(reply, AIMessage):
            message = reply.model_copy()
        else:
            message = AIMessage(reply, usage_metadata=used)
        return ChatResult(generations=[ChatGeneration(message=message)])


def use(name, /, **arguments):
    """A reply that calls one tool."""
    return AIMessage("", tool_calls=[{"name": name, "args": arguments, "id": f"c{next(_calls)}"}])


def scripted(*replies):
    return ScriptedModel(replies=list(replies))


@dataclass
class Status:
    """An HTTP error, such as `Status(429, {"Retry-After": "1"})`."""

    code: int
    headers: dict = field(default_factory=dict)
    error_code: str | None = None


@dataclass
class Truncated:
    """A reply that ran into the token limit."""

    text: str


@dataclass
class RawBody:
    """These bytes with status 200. With `missing`, the connection drops before the body ends."""

    data: bytes
    missing: int = 0


HANG = object()


class LoopbackServer:
    """Serves at `origin` during a `with` block. The handler finds it as `server.owner`."""

    def __init__(self, handler):
        self.closing = threading.Event()
        self._http = ThreadingHTTPServer(("127.0.0.1", 0), handler)
        self._http.owner = self
        self.origin = f"http://127.0.0.1:{self._http.server_port}"

    def __enter__(self):
        threading.Thread(target=self._http.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.closing.set()
        self._http.shutdown()
        self._http.server_close()


class JsonHandler(BaseHTTPRequestHandler):
    def read_json(self):
        return json.loads(self.rfile.read(int(self.headers["Content-Length"])))

    def send(self, status, data, headers=()):
        self.send_response(status)
        usual = {"Content-Type": "application/json", "Content-Length": len(data)}
        for name, value in {**usual, **dict(headers)}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *_):
        pass


class OpenAIServer(LoopbackServer):
    """`with OpenAIServer(Status(500), {"answer": 1}) as server`, then use `server.url`.

    Takes the replies of `ScriptedModel`, and `Status`, `Truncated`, `RawBody` and `HANG`.
    """

    def __init__(self, *replies):
        super().__init__(_Handler)
        self.script = Script(replies)
        self.calls = self.script.calls
        self.url = f"{self.origin}/v1"


class _Handler(JsonHandler):
    def do_POST(self):
        body = self.read_json()
        messages = [(m["role"], str(m.get("content") or "")) for m in body["messages"]]
        reply = self.server.owner.script.reply_to(Call(messages, body))
        if reply is HANG:
            self.server.owner.closing.wait()
        elif isinstance(reply, Status):
            error = {"error": {"message": "scripted failure", "code": reply.error_code}}
            self.send(reply.code, json.dumps(error).encode(), reply.headers)
        elif isinstance(reply, RawBody):
            self.send(200, reply.data, {"Content-Length": len(reply.data) + reply.missing})
        else:
            self._complete(reply, streaming=body.get("stream"))

    def _complete(self, reply, streaming):
        is_cut = isinstance(reply, Truncated)
        message = {"role": "assistant", "content": reply.text if is_cut else str(reply)}
        if isinstance(reply, AIMessage):
            message["content"] = reply.text
            message["tool_calls"] = [_tool_call(*each) for each in enumerate(reply.tool_calls)]
        choice = {"index": 0, "finish_reason": "length" if is_cut else "stop"}
        completion = {
            "id": f"chatcmpl-{time.monotonic_ns()}",
            "object": "chat.completion.chunk" if streaming else "chat.completion",
            "created": 0,
            "model": "scripted",
            "choices": [{**choice, "delta" if streaming else "message": message}],
            "usage": {
                "prompt_tokens": INPUT_TOKENS,
                "completion_tokens": OUTPUT_TOKENS,
                "total_tokens": INPUT_TOKENS + OUTPUT_TOKENS,
            },
        }
        if streaming:
            events = f"data: {json.dumps(completion)}\n\ndata: [DONE]\n\n"
            self.send(200, events.encode(), {"Content-Type": "text/event-stream"})
        else:
            self.send(200, json.dumps(completion).encode())


def _tool_call(index, call):
    function = {"name": call["name"], "arguments": json.dumps(call["args"])}
    return {"index": index, "id": call["id"], "type": "function", "function": function}
