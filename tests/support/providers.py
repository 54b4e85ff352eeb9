"""Loopback stand-ins for Anthropic and OpenAI that refuse a request whose prefix has changed.

The Anthropic one follows its "Preserved thinking" pages: each thinking block is signed with the
system prompt, the tools and every message before it. Both also refuse, unless told to expect it,
a request that does not begin with the one before, which a real provider would bill in full.
"""

import hashlib
import json

from langchain_anthropic import ChatAnthropic
from langchain_openai import ChatOpenAI

from tests.support.models import JsonHandler, LoopbackServer


class RefusalError(Exception):
    pass


class Provider(LoopbackServer):
    """`act(text)` gets the user's latest words, and returns a tool's name and arguments or None."""

    def __init__(self, act):
        self.act = act
        self.requests = []
        self.expects_a_change = False
        super().__init__(_Handler)
        self.url = self.origin

    @property
    def last_text(self):
        return json.dumps(self.requests[-1][1:], ensure_ascii=False)

    def answer(self, body):
        parts = [body.get("tools"), body.get("system"), *body["messages"]]
        before = self.requests[-1] if self.requests else []
        if parts[: len(before)] != before and not self.expects_a_change:
            raise RefusalError("The request does not begin with the one before it")
        self.requests.append(parts)
        return self.reply(parts, f"call_{len(self.requests)}")


class Anthropic(Provider):
    def model(self):
        options = {"api_key": "none", "max_retries": 0, "max_tokens": 2000}
        return ChatAnthropic(model="claude-stand-in", base_url=self.url, **options)

    @property
    def thinking_blocks(self):
        return self.last_text.count('"type": "thinking"')

    def reply(self, parts, call_id):
        for place, message in enumerate(parts[2:], start=2):
            for block in _blocks(message):
                if block["type"] == "thinking" and block["signature"] != _sign(parts[:place]):
                    raise RefusalError(f"messages.{place - 2}: the thinking's prefix has changed")
        latest = _blocks(parts[-1])
        is_result = any(block["type"] == "tool_result" for block in latest)
        use = None if is_result else self.act(" ".join(block["text"] for block in latest))
        said = {"type": "text", "text": f"Reply to {call_id}."}
        if use:
            said = {"type": "tool_use", "id": call_id, "name": use[0], "input": use[1]}
        return {
            "id": f"msg_{call_id}",
            "type": "message",
            "role": "assistant",
            "model": "claude-stand-in",
            "content": [{"type": "thinking", "thinking": "Hm.", "signature": _sign(parts)}, said],
            "stop_reason": "tool_use" if use else "end_turn",
            "usage": {"input_tokens": 1, "output_tokens": 1},
        }


class OpenAI(Provider):
    def model(self):
        return ChatOpenAI(model="stand-in", base_url=self.url, api_key="none", max_retries=0)

    def reply(self, parts, call_id):
        use = self.act(parts[-1]["content"]) if parts[-1]["role"] == "user" else None
        message = {"role": "assistant", "content": None if use else f"Reply to {call_id}."}
        if use:
            function = {"name": use[0], "arguments": json.dumps(use[1])}
            message["tool_calls"] = [{"id": call_id, "type": "function", "function": function}]
        choice = {"index": 0, "finish_reason": "stop", "message": message}
        return {"id": call_id, "object": "chat.completion", "created": 0, "choices": [choice]}


def _blocks(message):
    content = message["content"]
    return [{"type": "text", "text": content}] if isinstance(content, str) else content


def _sign(parts):
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()


class _Handler(JsonHandler):
    def do_POST(self):
        try:
            status, reply = 200, self.server.owner.answer(self.read_json())
        except RefusalError as refusal:
            error = {"type": "invalid_request_error", "message": str(refusal)}
            status, reply = 400, {"type": "error", "error": error}
        self.send(status, json.dumps(reply).encode())
