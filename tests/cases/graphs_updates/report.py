from flow import supplied_by_the_server

import server


def show():
    state = supplied_by_the_server().state
    print(server, state["user"])
    print(state["usr"])  # E: unknown-key
