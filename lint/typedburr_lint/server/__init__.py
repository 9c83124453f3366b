"""The language server behind ``typedburr server``. It has no rules of its own.

``protocol`` connects the editor's messages, by way of pygls, to a ``session``: the open
``documents``, and a linter that takes their text for the files'. ``checking`` publishes the
linter's findings after each edit, and ``fixing`` offers its fixes. ``completion`` needs only the
text before the ``cursor`` and that file's outline. ``navigation`` and ``renaming`` rest on an
``index`` of the mentions in the whole project, which ``typedburr_lint.symbols`` finds.
"""
