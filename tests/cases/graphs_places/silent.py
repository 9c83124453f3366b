import importlib
import pickle

import streamlit as st
from fastapi import Depends
from flows import Service, chat, survey
from library import load

from typedburr import Application


class Either(Service):
    def switch(self):
        self.app = survey()

    def reply(self):
        self.app.run(halt_after=["ask"])
        self.app.run(halt_after=["talk"])


class Loaded:
    def open(self, data):
        self.app = pickle.loads(data) if data else chat()

    def reply(self):
        self.app.run(halt_after=["other"])


class Replaceable:
    def open(self):
        self.app = chat()

    def replace(self, app: Application):
        self.app = app

    def reply(self):
        self.app.run(halt_after=["other"])


class Patched:
    def open(self):
        self.engine = chat()

    def reply(self):
        self.engine.run(halt_after=["ask"])


def patch(anything):
    anything.engine = survey()


class Unrelated:
    def reply(self):
        self.app.run(halt_after=["other"])


current = None


def start_up(name):
    global current
    current = chat() if name is None else load(name)


def handle():
    current.run(halt_after=["other"])


def drive(app, last):
    app.run(halt_after=[last])


def main():
    drive(chat(), "talk")
    drive(survey(), "ask")


sessions = {}


def open_both(user):
    sessions[user] = chat()
    sessions[user + "-survey"] = survey()


def by_user(user):
    sessions[user].run(halt_after=["ask"])


def endpoint(app: Application = Depends(load)):
    app.run(halt_after=["other"])


def page():
    st.session_state.first = chat()
    st.session_state.second = survey()
    st.session_state.second.run(halt_after=["ask"])
    st.session_state.from_another_page.run(halt_after=["other"])


def imported(name):
    importlib.import_module(name).chat().run(halt_after=["other"])


def test_it(fixture_from_elsewhere):
    fixture_from_elsewhere.run(halt_after=["other"])


class Pool:
    def __init__(self, apps):
        self.apps = apps

    def open(self, user):
        self.apps[user] = chat()

    def reply(self, user):
        self.apps[user].run(halt_after=["other"])


class Stored:
    def __init__(self):
        self.apps = {"survey": survey()}

    def open(self, user):
        self.apps[user] = chat()

    def reply(self, user):
        self.apps[user].run(halt_after=["ask"])
