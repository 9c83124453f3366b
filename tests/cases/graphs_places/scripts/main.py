"""It is run as a script, and so imports its sibling by a bare name."""

import application

application.build().run(halt_after=["tlak"])  # E: unknown-action
application.build().run(halt_after=["talk"])
