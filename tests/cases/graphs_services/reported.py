"""Applications that come from the user's own services, factories and context managers."""

import asyncio
import functools
import unittest
from dataclasses import dataclass, field
from typing import Annotated

from fastapi import Depends
from flask import g
from flows import Factory, Holder, async_session, chat, session
from starlette.concurrency import run_in_threadpool

from typedburr import Application

AGENT: Application
factory = None


def annotated(factory: Factory, holder: Holder | None):
    factory.load("ada").run(halt_after=["tlak"])  # E: unknown-action
    holder.app.run(halt_after=["tlak"])  # E: unknown-action
    holder.app.state["reply"]  # E: unknown-key


class Handler:
    def __init__(self, factory: Factory):
        self.factory = factory

    def reply(self):
        self.factory.load("ada").run(halt_after=["tlak"])  # E: unknown-action


@dataclass
class Routes:
    factory: Factory
    app: Application = field(init=False)

    def __post_init__(self):
        self.app = chat()

    def reply(self):
        self.factory.load("ada").run(halt_after=["tlak"])  # E: unknown-action
        self.app.run(halt_after=["tlak"])  # E: unknown-action


async def lifespan(api):
    global AGENT, factory
    AGENT, factory, api.state.factory, g.app = chat(), Factory(), Factory(), chat()
    yield {"agent": chat()}


def filled_at_start_up(request):
    AGENT.run(halt_after=["tlak"])  # E: unknown-action
    factory.load("ada").run(halt_after=["tlak"])  # E: unknown-action
    request.app.state.factory.load("ada").run(halt_after=["tlak"])  # E: unknown-action
    request.state.agent.run(halt_after=["tlak"])  # E: unknown-action
    g.app.run(halt_after=["tlak"])  # E: unknown-action


def set_by_another_module(request) -> Factory:
    return request.app.state.elsewhere


def dependencies(
    a: Annotated[Factory, Depends()], b=Depends(Factory), c=Depends(set_by_another_module)
):
    a.load("ada").run(halt_after=["tlak"])  # E: unknown-action
    b.load("ada").run(halt_after=["tlak"])  # E: unknown-action
    c.load("ada").run(halt_after=["tlak"])  # E: unknown-action


async def context_managers():
    with session() as app, Factory() as opened:
        app.run(halt_after=["tlak"])  # E: unknown-action
        opened.load("ada").run(halt_after=["tlak"])  # E: unknown-action
    async with async_session() as app:
        await app.arun(halt_after=["tlak"])  # E: unknown-action


async def threads_and_partials():
    app = functools.partial(chat, "ada")()
    await asyncio.to_thread(app.run, halt_after=["tlak"])  # E: unknown-action
    await run_in_threadpool(app.run, inputs={"text": ""})  # E: unknown-input


def requests():
    return [each for each in chat().requests if each.action == "tlak"]  # E: unknown-action


class Case(unittest.TestCase):
    def setUp(self):
        self.app = chat()

    def test_it(self):
        self.app.run(halt_after=["tlak"])  # E: unknown-action
