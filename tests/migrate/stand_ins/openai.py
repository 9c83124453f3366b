"""A stand-in for the LLM client, with just what Burr's examples call."""

import json
from types import SimpleNamespace as Part


def _reply(messages):
    asked = " ".join(message["content"] for message in messages)
    if "single word" in asked:
        return "generate_image" if "A picture" in asked else "answer_question"
    if "follow-up web search" in asked or "query for web search" in asked:
        return json.dumps({"query": "tea", "follow_up_query": "green tea"})
    return "A stand-in's answer"


def _completion(messages):
    return Part(choices=[Part(message=Part(content=_reply(messages)))])


async def _chunks(messages):
    for letter in _reply(messages):
        yield Part(choices=[Part(delta=Part(content=letter))])


class Client:
    chat = Part(completions=Part(create=lambda messages, **_: _completion(messages)))
    images = Part(generate=lambda **_: Part(data=[Part(url="picture.png")]))


async def _create(messages, stream=False, **_):
    return _chunks(messages) if stream else _completion(messages)


class AsyncOpenAI:
    chat = Part(completions=Part(create=_create))
