from typedburr import ApplicationBuilder, Result

shared = None


def chat():
    return ApplicationBuilder().with_actions(talk=Result()).with_entrypoint("talk").build()


def survey():
    return ApplicationBuilder().with_actions(ask=Result()).with_entrypoint("ask").build()


def start_up():
    global shared
    shared = chat()


class Service:
    app = None

    def open(self):
        self.app = chat()
