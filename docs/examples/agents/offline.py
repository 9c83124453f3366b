"""A stand-in for the providers' servers, for when there is no API key. It opens no connection.

It answers a question by calling the tool, and a tool's result by repeating it. Like the real
servers, it refuses a history in which a result does not follow its call.
"""

import json
import os
import re
from typing import Any

import httpx2

Json = dict[str, Any]


def options(variable: str, client: type[Any] = httpx2.Client) -> dict[str, Any]:
    """The arguments for an SDK's client: none if the API key is in the environment."""
    if os.environ.get(variable):
        return {}
    http_client = client(transport=httpx2.MockTransport(_respond))
    return {"api_key": "none", "base_url": "http://offline.invalid", "http_client": http_client}


def _respond(request: httpx2.Request) -> httpx2.Response:
    reply_to = _openai if request.url.path.endswith("/chat/completions") else _anthropic
    calls, results, reply = reply_to(json.loads(request.content)["messages"])
    if calls != results:
        problem = f"The tool calls are {calls}, but the results are for {results}"
        return httpx2.Response(400, json={"error": {"message": problem}})
    return httpx2.Response(200, json={"id": "reply", "model": "offline", **reply})


def _arguments(question: object) -> Json:
    number = re.search(r"\d+", str(question))
    return {"number": int(number[0]) if number else 0}


def _openai(messages: list[Json]) -> tuple[list[str], list[str], Json]:
    calls = [call["id"] for each in messages for call in each.get("tool_calls") or ()]
    results = [each["tool_call_id"] for each in messages if each["role"] == "tool"]
    message, reason = {"role": "assistant", "content": messages[-1]["content"]}, "stop"
    if messages[-1]["role"] == "user":
        function = {"name": "order_status", "arguments": json.dumps(_arguments(message["content"]))}
        call = {"id": f"call_{len(calls)}", "type": "function", "function": function}
        message, reason = message | {"content": None, "tool_calls": [call]}, "tool_calls"
    choice = {"index": 0, "finish_reason": reason, "message": message}
    usage = {"prompt_tokens": 9, "completion_tokens": 3, "total_tokens": 12}
    reply = {"object": "chat.completion", "created": 1, "choices": [choice], "usage": usage}
    return calls, results, reply


def _anthropic(messages: list[Json]) -> tuple[list[str], list[str], Json]:
    blocks = [b for each in messages if isinstance(each["content"], list) for b in each["content"]]
    calls = [each["id"] for each in blocks if each["type"] == "tool_use"]
    results = [each["tool_use_id"] for each in blocks if each["type"] == "tool_result"]
    if isinstance(last := messages[-1]["content"], str):
        call = {"id": f"call_{len(calls)}", "name": "order_status", "input": _arguments(last)}
        block, reason = {"type": "tool_use", **call}, "tool_use"
    else:
        block, reason = {"type": "text", "text": last[0]["content"]}, "end_turn"
    usage = {"input_tokens": 9, "output_tokens": 3}
    message = {"type": "message", "role": "assistant", "content": [block], "usage": usage}
    return calls, results, message | {"stop_reason": reason}
