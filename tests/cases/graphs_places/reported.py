import functools
import importlib
from contextlib import asynccontextmanager
from dataclasses import dataclass
from typing import Annotated

import flows
import pytest
import streamlit as st
from fastapi import Depends
from flows import Service, chat, survey

from typedburr import Application


def of_another_module():
    flows.shared.run(halt_after=["tlak"])  # E: unknown-action
    Service().app.run(halt_after=["tlak"])  # E: unknown-action


class Lazily:
    def __init__(self):
        self._app = None

    @property
    def app(self):
        if self._app is None:
            self._app = chat()
        return self._app

    def reply(self):
        self.app.run(halt_after=["tlak"])  # E: unknown-action


class Either(Service):
    def switch(self):
        self.app = survey()

    def reply(self):
        self.app.run(halt_after=["tlak"])  # E: unknown-action


class Given:
    def __init__(self, app: Application):
        self.app = app

    def reply(self):
        self.app.run(halt_after=["tlak"])  # E: unknown-action


@dataclass
class Session:
    machine: Application

    def reply(self):
        self.machine.run(halt_after=["tlak"])  # E: unknown-action


def drive(app, text):
    app.run(halt_after=["tlak"])  # E: unknown-action


def main():
    Given(chat()).reply()
    Session(chat()).reply()
    drive(chat(), "")


sessions = {}


def by_user(user):
    if user not in sessions:
        sessions[user] = chat()
    sessions[user].run(halt_after=["tlak"])  # E: unknown-action


@functools.cache
def cached(user):
    return chat()


def dependency(user: str):
    yield cached(user)


def endpoint(app: Application = Depends(cached)):
    app.run(halt_after=["tlak"])  # E: unknown-action


Chat = Annotated[Application, Depends(dependency)]


def annotated(app: Chat):
    app.run(halt_after=["tlak"])  # E: unknown-action


@asynccontextmanager
async def lifespan(server):
    server.state.bot = chat()
    yield


def from_the_server(request):
    request.app.state.bot.run(halt_after=["tlak"])  # E: unknown-action


def page():
    if "app" not in st.session_state:
        st.session_state.app = chat()
    st.session_state["app"].run(halt_after=["tlak"])  # E: unknown-action


def imported():
    module = importlib.import_module("flows")
    module.chat().run(halt_after=["tlak"])  # E: unknown-action


@pytest.fixture
def bot():
    return chat()


def test_it(bot):
    bot.run(halt_after=["tlak"])  # E: unknown-action
