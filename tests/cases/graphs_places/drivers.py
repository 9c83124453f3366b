"""Code that runs whichever application it is given."""

from flows import chat, survey


def drive(app, settings):
    if settings.is_chat:
        app.run(halt_after=["talk"])
    else:
        app.run(halt_after=["ask"])
    app.run(halt_after=["neither"])  # E: unknown-action


def until(app, last):
    app.run(halt_after=[last])  # E: unknown-action


def main(settings):
    drive(chat(), settings)
    drive(survey(), settings)
    until(survey(), "ask")
    until(chat(), "ask")


def changes():
    previous = "start"
    for last, _, _ in chat().iterate():
        if last.name != previous:
            previous = last.name
        if last.name == "tlak":  # E: unknown-action
            break
