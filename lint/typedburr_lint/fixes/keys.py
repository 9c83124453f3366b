"""The fixers of declarations: adding, removing and correcting their keys."""

from collections.abc import Collection
from typing import NamedTuple

from typedburr.analysis.facts import ActionFacts, Finding
from typedburr.analysis.rules import (
    discarded_update,
    missing_write,
    state_mutation,
    undeclared_read,
    undeclared_write,
    unused_read,
)
from typedburr.analysis.rules.base import texts
from typedburr.wording import near_match, quoted
from typedburr_lint.fixes import names
from typedburr_lint.fixes.context import Context, declared_keys, readable_keys
from typedburr_lint.fixes.declarations import ROLES, Role, own_list
from typedburr_lint.fixes.edits import AddKey, Fix, RemoveItem
from typedburr_lint.fixes.existence import risk
from typedburr_lint.fixes.slips import is_slip
from typedburr_lint.fixes.syntax import Syntax, is_string

_ROLES: dict[str, Role] = {
    undeclared_read.NAME: "reads",
    unused_read.NAME: "reads",
    undeclared_write.NAME: "writes",
    missing_write.NAME: "writes",
}
_MISTAKES = (undeclared_read, undeclared_write, discarded_update, state_mutation)


class _Subject(NamedTuple):
    """An action and the module that defines it."""

    action: ActionFacts
    syntax: Syntax
    context: Context

    def adding(self, keys: Collection[str], role: Role, *, safe: bool) -> Fix | None:
        declared = own_list(self.syntax, self.action, role, self.context)
        if declared is None or not keys or self.action.site is None:
            return None
        definition = self.action.site.node
        at, quote = self.syntax.start(declared.node), self.syntax.quote(declared.node, definition)
        title = f"add {', '.join(map(quoted, keys))} to {role}"
        risks = (risk(key, self.action, self.syntax, self.context) for key in keys)
        if role == "writes" and (reason := next(filter(None, risks), None)):
            title, safe = f"{title}; {reason}", False
        return Fix(title, self.syntax.path, tuple(AddKey(at, key, quote) for key in keys), safe)

    def removing(self, key: str, role: Role) -> Fix | None:
        declared = own_list(self.syntax, self.action, role, self.context)
        if declared is None:
            return None
        at = self.syntax.start(declared.node)
        edits = tuple(RemoveItem(at, n) for n, each in enumerate(declared.keys) if each == key)
        return Fix(f"take {quoted(key)} out of {role}", self.syntax.path, edits, safe=False)

    def correcting(self, old: str, new: str, role: Role) -> Fix | None:
        declared = own_list(self.syntax, self.action, role, self.context)
        if declared is None or old not in declared.keys:
            return None
        if new in declared.keys:
            return self.removing(old, role)
        item = declared.node.elts[declared.keys.index(old)]
        return names.renaming(self.syntax, item, old, new) if is_string(item) else None


def _subject(finding: Finding, syntax: Syntax, context: Context) -> _Subject | None:
    action = finding.about
    home = context.syntax(action.site.source, syntax.module) if action and action.site else None
    return _Subject(action, home, context) if action and home else None


def undeclared(finding: Finding, syntax: Syntax, context: Context) -> Fix | None:
    """Declare the key if it is a real one, or else correct it."""
    subject, key, role = _subject(finding, syntax, context), finding.key, _ROLES[finding.rule]
    if subject is None or key is None or key.startswith("__"):
        return None
    action = subject.action
    if role == "reads" and action.model_style and key in {w.key for w in action.effects.writes}:
        role = "writes"  # which lets it be read as well
    if _is_wiped(finding, action):
        if action not in context.wipe_fixes:
            context.wipe_fixes[action] = subject.adding(_wiped_keys(key, subject), role, safe=True)
        return context.wipe_fixes[action]
    models = context.models(action)
    if any(model.lacks(key) for model in models):
        return names.near_miss(finding, syntax, context)
    declared = readable_keys(action) if role == "reads" else texts(action.declaration.writes)
    if any(key in model.fields for model in models):
        misspelt = filter(models[0].lacks, declared)
        meant = key in (near_match(each, models[0].fields) for each in misspelt)
        return None if meant else subject.adding([key], role, safe=True)
    known = context.known_keys(action, subject.syntax.module)
    is_known, near = any(key in keys for keys in known), finding.suggestion
    if is_known and key not in readable_keys(action) + texts(action.declaration.writes):
        near = near_match(key, declared)  # the declaration may be what is misspelt
    if near is None:
        is_typo = not is_known and any(keys.has_one_meant_by(key) for keys in known)
        return None if is_typo else subject.adding([key], role, safe=True)
    used = {each.key for each in getattr(action.effects, role)}
    if not is_known and (near not in used or is_slip(key, near)):
        return names.near_miss(finding, syntax, context)
    return subject.adding([key], role, safe=is_known and near in used and not is_slip(key, near))


def _is_wiped(finding: Finding, action: ActionFacts) -> bool:
    if finding.rule != undeclared_write.NAME or not finding.inferred:
        return False
    return any(finding.key not in wipe.kept for wipe in action.effects.wipes)


def _wiped_keys(key: str, subject: _Subject) -> list[str]:
    """All that ``wipe(keep=...)`` may remove: the finding is about only what it must."""
    action, _, context = subject
    present = [key, *(name for model in context.models(action) for name in model.fields)]
    present += readable_keys(action)
    graphs = context.graphs(action)
    # A part of a graph cannot tell which actions run first, so the whole ones are preferred.
    graphs = [each for each in graphs if each[0].layout.is_whole] or graphs
    present += [each for graph, name in graphs for each in graph.keys_before(name)]
    kept = frozenset.intersection(*(wipe.kept for wipe in action.effects.wipes))
    spared = {*kept, *texts(action.declaration.writes)}
    removed = [each for each in dict.fromkeys(present) if each not in spared]
    # With a typo in keep=, declaring the real key would allow its loss.
    if any(near_match(each, removed) for each in kept - {*present, *declared_keys(action)}):
        return []
    models = context.models(action)
    return [k for k in removed if not (k.startswith("__") or any(m.lacks(k) for m in models))]


def unused(finding: Finding, syntax: Syntax, context: Context) -> Fix | None:
    """Take the key out, unless another mistake in the action may be why it is not used."""
    subject, key = _subject(finding, syntax, context), finding.key
    if subject is None or key is None:
        return None
    if any(any(rule.on_action(subject.action)) for rule in _MISTAKES):
        return None
    if any(m.lacks(key) and near_match(key, m.fields) for m in context.models(subject.action)):
        return None
    return subject.removing(key, _ROLES[finding.rule])


def unknown(finding: Finding, syntax: Syntax, context: Context) -> Fix | None:
    """A key that is no field: in a declaration, or in any other place."""
    action, old, new = finding.about, finding.key, finding.suggestion
    if action is None or any(use.access.site == finding.site for use in action.effects.uses):
        return names.near_miss(finding, syntax, context)
    subject = _subject(finding, syntax, context)
    if subject is None or old is None or new is None:
        return None
    fixes = list(filter(None, (subject.correcting(old, new, role) for role in ROLES)))
    edits = tuple(edit for fix in fixes for edit in fix.edits)
    return fixes[0]._replace(edits=edits) if fixes else None
