"""Where each state key and each action is mentioned in a project, for the language server.

``extraction`` turns a module's facts into the ``mentions`` of its names, which ``spelling`` places
in the text, and ``open_ends`` adds where a name may be hiding. Two applications may each have a key
"reply", so ``grouping`` works out which mentions mean the same thing.

The analysis follows States and graphs, but not the rest of a model's or a function's life, such as
a validator or an import. ``key_search`` and ``action_search`` find those ``sightings`` in the
syntax, by ``scopes``, ``classes`` and ``origins``. ``usage`` puts the two together, and ``outline``
has what completion offers.
"""
