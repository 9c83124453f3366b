# An edit to a helper can break an action in another file, so the hooks check its importers too.
- id: typedburr
  name: typedburr
  description: Check that actions keep to their reads and writes, and that graphs are sound.
  entry: typedburr lint --force-exclude --with-importers
  language: python
  types_or: [python, jupyter]
  require_serial: true

- id: typedburr-fix
  name: typedburr --fix
  description: The same check, after adding the missing keys to reads and writes.
  entry: typedburr lint --force-exclude --with-importers --fix
  language: python
  types_or: [python, jupyter]
  require_serial: true
