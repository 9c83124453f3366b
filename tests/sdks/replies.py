"""What the real SDKs hand to their users, made from canned responses on mock transports."""

import json
import os
from enum import Enum

import httpx2
from pydantic import BaseModel

os.environ["LITELLM_LOCAL_MODEL_COST_MAP"] = "True"

ASKED = [{"role": "user", "content": "Rate it"}]
VERDICT = '{"score": 4, "mood": "glad", "reasons": ["short"]}'
CALL = {"id": "c1", "type": "function", "function": {"name": "Verdict", "arguments": VERDICT}}


class Mood(Enum):
    GLAD = "glad"


class Verdict(BaseModel):
    score: int
    mood: Mood
    reasons: list[str]


def serving(reply, events=(), client=httpx2.Client):
    """The arguments for a client that gets ``reply``, or ``events`` if it asks for a stream."""

    def respond(request):
        if not json.loads(request.content).get("stream"):
            return httpx2.Response(200, json=reply, headers={"x-request-id": "r1"})
        lines = [
            (f"event: {each['type']}\n" if "type" in each else "") + f"data: {json.dumps(each)}\n\n"
            for each in events
        ]
        headers = {"content-type": "text/event-stream"}
        return httpx2.Response(200, text="".join(lines), headers=headers)

    http_client = client(transport=httpx2.MockTransport(respond))
    return {"api_key": "none", "base_url": "http://mock.invalid", "http_client": http_client}


def chat_server(client=httpx2.Client, calls=True):
    head = {"id": "r", "created": 1, "model": "m", "unheard_of": {"yet": [1]}}
    head["usage"] = {"prompt_tokens": 9, "completion_tokens": 3, "total_tokens": 12}
    message = {"role": "assistant", "content": VERDICT} | ({"tool_calls": [CALL]} if calls else {})
    choice = {"index": 0, "finish_reason": "tool_calls" if calls else "stop"}
    deltas = [{"role": "assistant", "content": VERDICT[:9]}, {"content": VERDICT[9:]}]
    deltas += [{"tool_calls": [CALL | {"index": 0}]}] if calls else []
    choices = [*({"index": 0, "delta": each} for each in deltas), choice | {"delta": {}}]
    chunks = [head | {"object": "chat.completion.chunk", "choices": [each]} for each in choices]
    reply = head | {"object": "chat.completion", "choices": [choice | {"message": message}]}
    return serving(reply, chunks, client)


def responses_server():
    text = {"type": "output_text", "text": VERDICT, "annotations": []}
    message = {"type": "message", "id": "m1", "role": "assistant", "status": "completed"}
    output = [
        {"type": "reasoning", "id": "t1", "summary": [{"type": "summary_text", "text": "Hm"}]},
        {"type": "function_call", "call_id": "c1", "name": "Verdict", "arguments": VERDICT},
        {"type": "web_search_call", "id": "w", "status": "completed", "action": {"type": "search"}},
        message | {"content": [text]},
    ]
    reply = {"id": "r", "object": "response", "created_at": 1, "model": "m", "output": output}
    place = {"item_id": "m1", "output_index": 0, "content_index": 0}
    events = [
        {"type": "response.created", "response": reply | {"output": []}},
        {"type": "response.output_item.added", **place, "item": message | {"content": []}},
        {"type": "response.content_part.added", **place, "part": text | {"text": ""}},
        {"type": "response.output_text.delta", **place, "delta": VERDICT, "logprobs": []},
        {"type": "response.output_text.done", **place, "text": VERDICT, "logprobs": []},
        {"type": "response.completed", "response": reply},
    ]
    return serving(reply, [each | {"sequence_number": n} for n, each in enumerate(events)])


def from_openai():
    import openai

    chat = openai.OpenAI(**chat_server()).chat.completions
    responses = openai.OpenAI(**responses_server()).responses
    strict = {"tools": [openai.pydantic_function_tool(Verdict)], "model": "m"}
    yield "completion", chat.create(model="m", messages=ASKED)
    yield "chunks", list(chat.create(model="m", messages=ASKED, stream=True))
    yield "parsed", chat.parse(messages=ASKED, response_format=Verdict, **strict)
    yield "parsed tool call", chat.parse(messages=ASKED, **strict)
    with chat.stream(messages=ASKED, response_format=Verdict, **strict) as stream:
        yield "stream events", list(stream)
        yield "final completion", stream.get_final_completion()
    yield "response", responses.create(model="m", input="Rate it")
    yield "response events", list(responses.create(model="m", input="Rate it", stream=True))
    yield "parsed response", responses.parse(input="Rate it", text_format=Verdict, **strict)
    with responses.stream(model="m", input="Rate it", text_format=Verdict) as stream:
        yield "response stream events", list(stream)
        yield "final response", stream.get_final_response()
    vectors = {"object": "list", "model": "m", "data": [{"index": 0, "embedding": [0.5, 1]}]}
    yield "embeddings", openai.OpenAI(**serving(vectors)).embeddings.create(model="m", input="a")


def anthropic_server():
    cited = {"type": "char_location", "cited_text": "a", "document_index": 0}
    cited |= {"document_title": None, "start_char_index": 0, "end_char_index": 1}
    call = {"type": "tool_use", "id": "c1", "name": "rate", "input": {"scores": [4]}}
    thinking = {"type": "thinking", "thinking": "Hm", "signature": "s"}
    reply = {"id": "r", "type": "message", "role": "assistant", "model": "m"}
    reply |= {"content": [thinking, {"type": "text", "text": VERDICT, "citations": [cited]}, call]}
    reply |= {"stop_reason": "tool_use", "usage": {"input_tokens": 9, "output_tokens": 3}}
    blocks = [
        ({"type": "text", "text": ""}, {"type": "text_delta", "text": VERDICT}),
        (call | {"input": {}}, {"type": "input_json_delta", "partial_json": '{"scores": [4]}'}),
    ]
    events = [{"type": "message_start", "message": reply | {"content": []}}]
    for index, (block, delta) in enumerate(blocks):
        events += [
            {"type": "content_block_start", "index": index, "content_block": block},
            {"type": "content_block_delta", "index": index, "delta": delta},
            {"type": "content_block_stop", "index": index},
        ]
    ending = {"delta": {"stop_reason": "tool_use"}, "usage": {"output_tokens": 3}}
    return serving(reply, [*events, {"type": "message_delta", **ending}, {"type": "message_stop"}])


def from_anthropic():
    import anthropic

    client = anthropic.Anthropic(**anthropic_server())
    asked = {"model": "m", "max_tokens": 9, "messages": ASKED}
    yield "message", client.messages.create(**asked)
    yield "beta message", client.beta.messages.create(**asked)
    yield "raw events", list(client.messages.create(**asked, stream=True))
    yield "parsed", client.messages.parse(**asked, output_format=Verdict)
    with client.messages.stream(**asked) as stream:
        yield "stream events", list(stream)
        yield "final message", stream.get_final_message()


def from_litellm():
    import litellm
    import openai

    client = openai.OpenAI(**chat_server())
    reply = litellm.completion("openai/m", ASKED, client=client)
    chunks = list(litellm.completion("openai/m", ASKED, client=client, stream=True))
    yield "response", reply
    yield "message", reply.choices[0].message
    yield "usage", reply.usage
    yield "chunks", chunks
    yield "joined chunks", litellm.stream_chunk_builder(chunks)


def from_langchain():
    from langchain_core import messages, outputs, prompts
    from langchain_core.agents import AgentAction, AgentFinish
    from langchain_core.documents import Document
    from langchain_core.language_models import GenericFakeChatModel

    call = {"name": "rate", "args": {"scores": [4]}, "id": "c1"}
    usage = {"input_tokens": 9, "output_tokens": 3, "total_tokens": 12}
    said = messages.AIMessage("It is good", tool_calls=[call], usage_metadata=usage)
    picture = {"type": "image", "base64": "AAAA", "mime_type": "image/png"}
    asked = messages.HumanMessage(content_blocks=[{"type": "text", "text": "Rate it"}, picture])
    result = messages.ToolMessage("4", tool_call_id="c1", artifact=Document("a", metadata={"n": 1}))
    yield "messages", [messages.SystemMessage("Be brief"), asked, said, result]
    yield "text", said.text
    chunks = list(GenericFakeChatModel(messages=iter([said])).stream("Rate it"))
    yield "chunks", [*chunks, sum(chunks[1:], chunks[0])]
    yield "result", outputs.LLMResult(generations=[[outputs.ChatGeneration(message=said)]])
    yield "prompt", prompts.ChatPromptTemplate([("user", "Rate {it}")]).invoke({"it": "tea"})
    yield "steps", [(AgentAction("rate", {"a": 1}, ""), "4"), AgentFinish({"output": "4"}, "")]


def from_pydantic_ai():
    import asyncio

    import openai
    from pydantic_ai import Agent, BinaryContent, DeferredToolRequests, ImageUrl, Tool
    from pydantic_ai.models.openai import OpenAIChatModel
    from pydantic_ai.models.test import TestModel
    from pydantic_ai.providers.openai import OpenAIProvider

    def rate(score: int) -> Verdict:
        return Verdict(score=score, mood=Mood.GLAD, reasons=[])

    async def made():
        client = openai.AsyncOpenAI(**chat_server(httpx2.AsyncClient, calls=False))
        agent = Agent(OpenAIChatModel("m", provider=OpenAIProvider(openai_client=client)))
        pictures = [
            BinaryContent(b"\x89", media_type="image/png"),
            ImageUrl("http://a.invalid/b.png"),
        ]
        run = await agent.run(["Rate it", *pictures])
        async with agent.run_stream_events("Rate it") as stream:
            events = [event async for event in stream]
        tools = await Agent(TestModel(), tools=[rate], output_type=Verdict).run("Rate it")
        careful = [Tool(rate, requires_approval=True)]
        waiting = Agent(TestModel(), tools=careful, output_type=[str, DeferredToolRequests])
        return {
            "messages": run.all_messages(),
            "usage": run.usage,
            "events": events[:-1],  # the last has the run itself, which holds a lock
            "tool calls": tools.all_messages(),
            "approvals": (await waiting.run("Rate it")).output,
        }

    yield from asyncio.run(made()).items()


SDKS = {
    "openai": from_openai,
    "anthropic": from_anthropic,
    "litellm": from_litellm,
    "langchain_core": from_langchain,
    "pydantic_ai": from_pydantic_ai,
}
