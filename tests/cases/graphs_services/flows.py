from contextlib import asynccontextmanager, contextmanager

from typedburr import ApplicationBuilder, Result


def chat(user=""):
    return ApplicationBuilder().with_actions(talk=Result()).with_entrypoint("talk").build()


def survey():
    return ApplicationBuilder().with_actions(ask=Result()).with_entrypoint("ask").build()


class Factory:
    def load(self, user):
        return chat(user)

    def __enter__(self):
        return self


class Holder:
    def __init__(self):
        self.reset()

    def reset(self):
        self.app = self.make()

    def make(self):
        return chat()


@contextmanager
def session():
    yield chat()


@asynccontextmanager
async def async_session():
    yield chat()
