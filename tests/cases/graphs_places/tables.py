"""Dicts of applications that do not start empty."""

import os
from collections import defaultdict

from flows import chat, survey

on_demand = defaultdict(chat)
by_user = {user: chat() for user in os.environ["USERS"].split()}
mixed = {"guest": survey()}


def join(user):
    mixed[user] = chat()


def reply(user):
    on_demand[user].run(halt_after=["tlak"])  # E: unknown-action
    by_user[user].run(halt_after=["tlak"])  # E: unknown-action
    mixed[user].run(halt_after=["tlak"])  # E: unknown-action
    mixed[user].run(halt_after=["ask"])
    mixed[user].run(halt_after=["talk"])


class Desk:
    def __init__(self):
        self.apps = defaultdict(survey)

    def join(self, user):
        self.apps[user] = chat()

    def reply(self, user):
        self.apps[user].run(halt_after=["ask"])
        self.apps[user].run(halt_after=["aks"])  # E: unknown-action
