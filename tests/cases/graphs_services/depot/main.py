from depot import handlers, shared


def start_up():
    shared.current = shared.make()
    shared.slot.app = shared.make()
    handlers.handle()
