def top_up(app):
    app.update_state(app.state.update(quota=1))
