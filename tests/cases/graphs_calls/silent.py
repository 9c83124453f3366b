from flows import ask, chat, log, logging, run_until

from typedburr import Application


def halts(name: str, quick: bool):
    app = chat()
    app.run(halt_after=["end", "@tag:talks"], halt_before=[name], inputs={"prompt": ""})
    app.run(halt_after=["ask" if quick else "end"], halt_before=None)
    run_until(app, "rate")


def inputs(text: str, more: dict):
    app = chat()
    app.step(inputs={"prompt": text})
    app.step()
    app.step(inputs=None)
    app.step(inputs={"prompt": text, "weight": 2, "stars": 5, **more})
    logging().step(inputs={"anything": 1})
    log.bind(anything=1)
    ask.bind(client=None).bind(prompt=text, **more)


def filtered(text: str):
    given = {"prompt": text, "user": "me"}
    del given["user"]
    chat().step(inputs=given)
    offered = {"prompt": text, "user": "me"}
    chat().step(inputs={k: v for k, v in offered.items() if k != "user"})


def either_application(quiet: bool):
    app = logging() if quiet else chat()
    app.run(halt_after=["log" if quiet else "end"])


def any_application(app: Application):
    app.run(halt_after=["whatever"], inputs={"whatever": 1})


def another_librarys(runner):
    runner.run(halt_after=["whatever"], inputs={"whatever": 1})
