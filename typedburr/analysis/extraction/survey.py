"""Everything in one module that the rules look at."""

import ast
from collections import defaultdict
from contextlib import suppress
from dataclasses import replace
from functools import cached_property

from typedburr.analysis import proof
from typedburr.analysis.api import RUNNING_METHODS, UPDATING_METHODS
from typedburr.analysis.extraction import effects
from typedburr.analysis.extraction.actions import condition_facts
from typedburr.analysis.extraction.conditions import function_and_keys, is_condition
from typedburr.analysis.extraction.declarations import keys_in
from typedburr.analysis.extraction.graphs import graph_facts
from typedburr.analysis.extraction.reductions import lookups_in_children
from typedburr.analysis.extraction.running import binding_facts, call_facts
from typedburr.analysis.extraction.targets import applications_in, is_parameter
from typedburr.analysis.extraction.visiting import actions_in, all_interpreters, everything
from typedburr.analysis.facts import (
    ActionFacts,
    CallFacts,
    Declaration,
    Effects,
    Gap,
    GraphFacts,
    Lookup,
    Misuse,
    Site,
    Survey,
    Unresolved,
)
from typedburr.analysis.interpreter.core.classes import Class
from typedburr.analysis.interpreter.core.machine import Interpreter
from typedburr.analysis.interpreter.core.recorder import (
    ClassDefined,
    Instantiated,
    LibraryCalled,
    TruthTested,
)
from typedburr.analysis.interpreter.core.values import Function, Lazy
from typedburr.analysis.interpreter.framework.events import (
    Binding,
    GraphBuilt,
    RunningCall,
    StateLookedUp,
)
from typedburr.analysis.interpreter.framework.values import BuiltGraph
from typedburr.analysis.project import Module
from typedburr.analysis.updates import ANY_KEY, updates_in
from typedburr.analysis.walking import walk


def survey(module: Module) -> Survey:
    return _Surveyor(module).finished()


class _Surveyor:
    def __init__(self, module: Module) -> None:
        self.module, self.found = module, Survey()
        self.classes: dict[Class, ActionFacts] = {}
        self.instantiated: set[Class] = set()
        self.graphs: dict[BuiltGraph, GraphFacts] = {}
        self.fragments: set[BuiltGraph] = set()
        self.updates = updates_in(module.tree) if "update_state" in module.source.text else {}
        self.updated: dict[ast.AST, set[Site]] = defaultdict(set)
        """For each of those, the applications that it is called on, if they are known."""
        self.lookups: dict[tuple[Site, str], list[Lookup]] = defaultdict(list)
        """For each read of a key of an application's State, each time that it was followed."""
        self.calls: dict[object, list[CallFacts]] = defaultdict(list)
        """For each running call and the names in it, each time that it was followed."""
        self.gaps: dict[tuple[str, Site], list[list[Gap]]] = defaultdict(list)
        """For each action, graph and call, the gaps of each time that it was followed."""

    def finished(self) -> Survey:
        for interp, is_action in all_interpreters(self.module):
            self._add_actions(interp, is_action=is_action)
            with suppress(RecursionError):
                self._add_built(interp)
                self._add_events(interp)
        # A class that is abstract, or only ever a base, leaves its contract to its subclasses.
        bases = {each for cls in self.classes for each in cls.own_ancestors[1:]} - self.instantiated
        for cls, facts in self.classes.items():
            is_base = cls in bases or cls.is_abstract
            (self.found.bases if is_base else self.found.actions).append(facts)
        for facts in self.found.actions:
            if facts.site is not None:
                self.gaps["action", facts.site].append(_gaps_of(facts, facts.site))
        for built, graph in self.graphs.items():
            self._add_graph(built, graph)
        self._excuse_shared_code()
        self._add_unresolved()
        return self.found

    def _add_actions(self, interp: Interpreter, *, is_action: bool) -> None:
        if not is_action:
            plain = Effects()
            effects.add_events(plain, interp)
            if plain.key_uses or plain.discarded or plain.mutations:
                self.found.actions.append(ActionFacts("", Declaration(), plain))
        for event, summary in actions_in(interp, everything):
            if type(event) is ClassDefined:
                self.classes[event.cls] = summary.facts
            else:
                self.found.actions.append(summary.facts)
            if summary.fan_out:
                self.found.lookups += lookups_in_children(interp, summary)

    def _add_built(self, interp: Interpreter) -> None:
        """A fragment needs no check of its own if it is sure to be a part of a whole graph."""
        events = interp.recorder.of_type(GraphBuilt)
        wholes = (each.graph.builder for each in events if not each.is_fragment)
        used = {id(part) for builder in wholes for part in builder.parts}
        for event in events:
            if event.is_fragment:
                if used.issuperset(map(id, event.graph.builder.parts)):
                    continue
                self.fragments.add(event.graph)
            self.graphs[event.graph] = graph_facts(interp, event.graph)

    def _add_events(self, interp: Interpreter) -> None:
        for event in list(interp.recorder.events):
            if type(event) is Instantiated:
                self.instantiated.add(event.cls)
            elif type(event) is RunningCall:
                self._add_call(interp, event)
            elif type(event) is Binding:
                self.found.calls.append(binding_facts(interp, event))
            elif type(event) is LibraryCalled and event.call.name in ("lmda", "Condition"):
                function, keys = function_and_keys(interp, event.call)
                if type(function) is Function:
                    facts = condition_facts(function, keys_in(interp, keys))
                    site = facts.site if function.frame.module is self.module else event.call.site
                    self.found.conditions.append(replace(facts, site=site))
            elif type(event) is StateLookedUp and not event.is_guarded:
                self._add_lookup(interp, event)
            elif type(event) is TruthTested:
                self._add_truth_test(interp, event)

    def _add_lookup(self, interp: Interpreter, event: StateLookedUp) -> None:
        targets = applications_in(interp, event.application, self.module)
        graphs = [graph_facts(interp, each) for each in targets]
        groups = [graph.possible_keys for graph in graphs]
        if not graphs or None in groups:
            return
        if is_untyped := not all(graph.model for graph in graphs):
            others = interp.recorder.of_type(StateLookedUp)
            is_tested = any(each.is_guarded and each.key.text == event.key.text for each in others)
            may_be_stored = any(graph.start.resumes for graph in graphs)  # by earlier code
            if is_tested or may_be_stored or self.updates:
                return
        keys = frozenset(key for group in groups for key in group or ())
        self.lookups[event.access, event.key.text].append(
            Lookup(event.key, keys, "this application", is_untyped)
        )

    def _excuse_shared_code(self) -> None:
        """A function that serves several applications may branch on what only one of them has."""
        for (_, key), times in self.lookups.items():
            self.found.lookups += () if any(key in each.keys for each in times) else times
        for calls in self.calls.values():
            known = (each.graph for each in calls if each.graph.all_nodes)
            graphs = [*{id(graph): graph for graph in known}.values()]
            for call in calls:
                others = (each for each in graphs if call.graph.nodes and each is not call.graph)
                self.found.calls.append(call._replace(alternatives=(*call.alternatives, *others)))

    def _add_truth_test(self, interp: Interpreter, event: TruthTested) -> None:
        """Working a call out may read other modules, so that is done only in a transition."""
        node = event.site.node
        is_worth_it = type(event.operand) is not Lazy or node in self._in_transitions
        if is_worth_it and is_condition(interp, event.operand):
            all_conditions = all(is_condition(interp, each) for each in event.operands)
            misuse = Misuse(type(node.op).__name__.lower(), event.site, all_conditions)
            if misuse not in self.found.misuses:
                self.found.misuses.append(misuse)

    @cached_property
    def _in_transitions(self) -> set[ast.AST]:
        nodes = walk(self.module.tree) if "with_transitions" in self.module.source.text else ()
        triples = (node for node in nodes if type(node) is ast.Tuple and len(node.elts) == 3)
        return {part for triple in triples for part in walk(triple.elts[2])}

    def _add_call(self, interp: Interpreter, call: RunningCall) -> None:
        targets = applications_in(interp, call.target, self.module)
        is_running = call.method in RUNNING_METHODS
        if not targets:
            if call.is_surely_ours and is_running:
                self.gaps["call", call.call].append([Gap(call.site, _UNKNOWN_APPLICATION)])
            return
        if call.method in UPDATING_METHODS and not any(map(is_parameter, targets)):
            self.updated[call.call.node.func].update(each.site for each in targets)
        facts = call_facts(interp, call, targets)
        if call.is_first and call.may_repeat:
            calls = interp.recorder.of_type(RunningCall)
            is_alone = all(each.site == call.site for each in calls if each.target is call.target)
            facts = facts._replace(is_first=is_alone)
        own = (
            each for each in facts.compared if each.site and each.site.source is self.module.source
        )
        names = tuple(each.name for each in facts.inputs)
        self.calls[call.site, facts.actions, names].append(facts._replace(compared=tuple(own)))
        if is_running:
            self.gaps["call", call.call].append(_gaps_of_call(facts, call.site))
        # An application may come from a factory, whose arguments make its graph known.
        for built in targets:
            if not is_parameter(built) and self._has_a_part_in(graph := graph_facts(interp, built)):
                self.graphs.setdefault(built, graph)

    def _has_a_part_in(self, graph: GraphFacts) -> bool:
        """Whether this module builds it, or gives a name or a value to the factory that does."""
        ends = (name for edge in graph.edges for name in (*edge.sources, edge.target))
        given = [each.site for each in (*graph.entrypoints, *graph.initial_keys, *ends)]
        given += [each.literal.site for each in graph.initial_values]
        sites = [graph.site, *(each and each.origin for each in given)]
        return any(site and site.source is self.module.source for site in sites)

    def _add_graph(self, built: BuiltGraph, graph: GraphFacts) -> None:
        gaps = list(graph.gaps)
        calls = (
            each for each in self.updates if built.site in self.updated.get(each, [built.site])
        )
        graph = graph._replace(updated=frozenset().union(*(self.updates[each] for each in calls)))
        if ANY_KEY in graph.updated:
            graph = graph._replace(all_initial_keys=False)  # it can supply any key, at any time
            if proof.required_keys(graph):
                gaps.append(Gap(built.site, "update_state() may change the keys that it requires"))
        elif graph.is_application:
            unmet, unproved = proof.prove(graph)
            self.found.unmet += unmet
            gaps += unproved
        self.found.graphs.append((graph, built.site))
        if built not in self.fragments:
            self.gaps["graph", built.site].append(gaps)

    def _add_unresolved(self) -> None:
        """A function is followed by itself, and again with its arguments. One of those will do."""
        source = self.module.source
        for (kind, site), times in self.gaps.items():
            if site.source is source:
                self.found.subjects.add((kind, site))
                fewest = min(times, key=len)
                for gap in dict.fromkeys(fewest):
                    at = gap.site if gap.site.source is source else site
                    self.found.unresolved.append(Unresolved(kind, site, at, gap.reason))


_UNKNOWN_APPLICATION = "the application that it runs is not known"


def _gaps_of(action: ActionFacts, site: Site) -> list[Gap]:
    unknown = [role for role, keys in action.declaration._asdict().items() if keys is None]
    declared = [Gap(action.maker or site, f"its {role} are not known") for role in unknown]
    return declared + action.effects.gaps


def _gaps_of_call(call: CallFacts, site: Site) -> list[Gap]:
    known = {
        _UNKNOWN_APPLICATION: call.graph.all_nodes,
        "the actions that it halts at are not known": call.all_actions,
        "the names of its inputs are not known": call.all_inputs,
    }
    return [Gap(site, reason) for reason, is_known in known.items() if not is_known]
