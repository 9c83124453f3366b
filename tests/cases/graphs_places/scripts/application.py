from typedburr import ApplicationBuilder, Result


def build():
    return ApplicationBuilder().with_actions(talk=Result()).with_entrypoint("talk").build()
