"""It does not import the application's module, and is handed the application by one that does."""


def log_in(app, name):
    app.update_state(app.state.update(token="t").update(user=name))
