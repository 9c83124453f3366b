from accounts import log_in
from flow import supplied_by_the_server


def serve(name, checkpoints):
    app = supplied_by_the_server()
    log_in(app, name)
    app.update_state(app.state.update(vip=True))
    checkpoints.update_state(config={"thread": 1}, values={"quota": 1})  # another library's method
    app.run(halt_after=["again"])
