"""A deployment for many users: one agent, whose scripted model answers with all that it saw."""

import os

from langchain.agents import create_agent
from langchain_core.messages import AIMessage
from langgraph_sdk import Auth

from brain_graph import Brains
from tests.support.models import scripted

auth = Auth()


@auth.authenticate
async def sign_in(authorization: str | None):
    if not authorization:
        raise Auth.exceptions.HTTPException(401)
    return {"identity": authorization.removeprefix("Bearer ")}


def reply(call):
    role, last = call.messages[-1]
    if role == "tool":
        return call.text
    if last.startswith("Promise "):
        promise = {"description": last, "assigned_to": "me", "due_date": "2020-01-06"}
        calls = [("brain_track_commitment", promise)]
    else:
        calls = [("brain_search", {"query": last}), ("brain_morning_brief", {})]
    return AIMessage("", tool_calls=[{"name": n, "args": args, "id": n} for n, args in calls])


brains = Brains(os.environ["USERS_ROOT"], max_open=16, proactive={"quiet_hours": None})
graph = create_agent(scripted(reply), brains.tools(), middleware=[brains.middleware()])
