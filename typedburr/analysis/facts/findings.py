"""All that is known of a module, and what the rules make of it."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from typedburr.analysis.facts.actions import ActionFacts, KeyUse
from typedburr.analysis.facts.graphs import CallFacts, GraphFacts, Lookup, Misuse, Unmet
from typedburr.analysis.facts.sites import Site
from typedburr.wording import advice


class Unresolved(NamedTuple):
    """An action, a graph or a running call that was not followed to the end."""

    kind: str
    """"action", "graph" or "call"."""
    subject: Site
    """The action's definition, the graph's ``build()``, or the call."""
    site: Site
    """Where the trail was lost."""
    reason: str


class Tally(NamedTuple):
    checked: int = 0
    in_part: int = 0
    """How many of those were not followed to the end."""


@dataclass
class Survey:
    """Everything in one module that the rules look at."""

    actions: list[ActionFacts] = field(default_factory=list)
    """Also the module's other functions, as actions with no site that declare nothing."""
    graphs: list[tuple[GraphFacts, Site]] = field(default_factory=list)
    calls: list[CallFacts] = field(default_factory=list)
    bases: list[ActionFacts] = field(default_factory=list)
    """The action classes that leave their contract to their subclasses."""
    unresolved: list[Unresolved] = field(default_factory=list)
    conditions: list[ActionFacts] = field(default_factory=list)
    """The functions of its ``lmda`` conditions."""
    lookups: list[Lookup] = field(default_factory=list)
    misuses: list[Misuse] = field(default_factory=list)
    unmet: list[Unmet] = field(default_factory=list)
    subjects: set[tuple[str, Site]] = field(default_factory=set)
    """The kind and the site of each action, graph and running call that is written here."""

    @property
    def key_uses(self) -> list[KeyUse]:
        return [
            use._replace(action=action.site)
            for action in (*self.actions, *self.bases)
            for use in action.effects.key_uses
        ]

    @cached_property
    def declared_keys(self) -> frozenset[str]:
        """The keys that the module's actions declare, and those of its graphs."""
        nodes = [node for graph, _ in self.graphs for node in graph.nodes]
        declarations = [each.declaration for each in self.actions]
        declarations += [node.declaration for node in nodes]
        groups = [keys for each in declarations for keys in each]
        groups += [graph.initial_keys for graph, _ in self.graphs]
        return frozenset(key.text for keys in groups for key in keys or ())

    def tally(self, kind: str) -> Tally:
        """How many of this kind the module has: "action", "graph" or "call"."""
        in_part = {each.subject for each in self.unresolved if each.kind == kind}
        return Tally(sum(each == kind for each, _ in self.subjects), len(in_part))


class Finding(NamedTuple):
    rule: str
    problem: str
    site: Site | None
    suggestion: str | None = None
    remedy: str | None = None
    action: str | None = None
    key: str | None = None
    edge: tuple[str, str] | None = None
    inferred: bool = False
    """Whether it rests on what the state is likely to hold. ``build()`` lets these pass."""
    typed: bool = False
    """Whether a type checker reports the same mistake by itself."""
    about: ActionFacts | None = None
    """The action whose body or declaration has the mistake."""
    unless_updated: bool = False
    """Whether it is no mistake if ``update_state`` supplies the key."""

    @property
    def message(self) -> str:
        return self.problem + advice(self.suggestion, self.remedy)

    def brought_to(self, home: Site | None) -> "Finding":
        """Reported at ``home`` if its own site is in another module, which it then names."""
        if home is None or self.site is None or self.site.source is home.source:
            return self
        return self._replace(problem=f"{self.problem} (at {self.site})", site=home)
