"""What the analysis has to say about each file, kept between runs.

mypy, the linter and the language server each hold a ``workspace.Workspace``, and ask it for a
file's ``data.Report``. The workspace reads through ``files``, follows imports by ``search``, and
answers from the ``cache`` while the file and all that it consulted are unchanged. Only otherwise
does it load ``making``, and with that the interpreter. With ``ahead``, another process fills the
cache for a busy host.

A file that takes nothing made from our API or Burr's is never analysed. ``relevance`` tells that,
from each module's ``imports`` and ``mentions``.
"""
