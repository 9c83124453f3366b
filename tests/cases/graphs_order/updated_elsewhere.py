from steps import review

from typedburr import ApplicationBuilder

SESSIONS = {}


def start(user: str):
    SESSIONS[user] = ApplicationBuilder().with_actions(review).with_entrypoint("review").build()


def submit(user: str, text: str):
    app = SESSIONS[user]
    app.update_state(app.state.update(draft=text))
    return app.step()
