from steps import *

from typedburr import ApplicationBuilder, Input, State, expr, lmda, on_error, when
from typedburr.persistence import InMemoryPersister


def a_write_of_unknown_value():
    builder = ApplicationBuilder().with_state(Job()).with_actions(use)
    builder.with_actions(first=draft).with_entrypoint("first")
    builder.with_transitions(("first", "use")).build()


def a_fallback_for_none():
    builder = ApplicationBuilder().with_state(Job()).with_actions(use)
    builder.with_actions(first=with_a_fallback).with_entrypoint("first")
    builder.with_transitions(("first", "use")).build()


def an_action_that_raises_without_it():
    builder = ApplicationBuilder().with_state(Job()).with_actions(use)
    builder.with_actions(first=or_raises).with_entrypoint("first")
    builder.with_transitions(("first", "use")).build()


def a_write_unless_it_is_there():
    builder = ApplicationBuilder().with_state(Job()).with_actions(use)
    builder.with_actions(first=unless_there).with_entrypoint("first")
    builder.with_transitions(("first", "use")).build()


def the_model_style():
    builder = ApplicationBuilder().with_state(Job()).with_actions(use)
    builder.with_actions(first=model_draft).with_entrypoint("first")
    builder.with_transitions(("first", "use")).build()


def a_stream():
    builder = ApplicationBuilder().with_state(Job()).with_actions(use)
    builder.with_actions(first=stream).with_entrypoint("first")
    builder.with_transitions(("first", "use")).build()


def an_input():
    builder = ApplicationBuilder().with_state(Job()).with_actions(use)
    builder.with_actions(first=Input("plan")).with_entrypoint("first")
    builder.with_transitions(("first", "use")).build()


def a_write_for_every_value_of_a_field():
    builder = ApplicationBuilder().with_state(Job()).with_actions(use)
    builder.with_actions(first=for_each_size).with_entrypoint("first")
    builder.with_transitions(("first", "use")).build()


def a_guard():
    builder = ApplicationBuilder().with_state(Job()).with_actions(use)
    builder.with_actions(first=maybe).with_entrypoint("first")
    builder.with_transitions(("first", "use", when(plan__isnot=None))).build()


def a_negated_guard():
    builder = ApplicationBuilder().with_state(Job()).with_actions(use)
    builder.with_actions(first=maybe).with_entrypoint("first")
    builder.with_transitions(("first", "use", ~when(plan=None) & when(urgent=True))).build()


def a_guard_in_an_expression():
    builder = ApplicationBuilder().with_state(Job()).with_actions(use)
    builder.with_actions(first=maybe).with_entrypoint("first")
    builder.with_transitions(("first", "use", expr("plan is not None and tries < 3"))).build()


def a_guard_that_needs_a_value():
    builder = ApplicationBuilder().with_state(Job()).with_actions(use)
    builder.with_actions(first=maybe).with_entrypoint("first")
    builder.with_transitions(("first", "use", expr("len(plan) > 3"))).build()


def a_guard_in_a_function():
    builder = ApplicationBuilder().with_state(Job()).with_actions(use)
    builder.with_actions(first=maybe).with_entrypoint("first")
    builder.with_transitions(
        ("first", "use", lmda(lambda s: s["plan"] is not None, ["plan"]))
    ).build()


def an_earlier_edge():
    builder = ApplicationBuilder().with_state(Job()).with_actions(use)
    builder.with_actions(first=maybe, draft=draft).with_entrypoint("first")
    builder.with_transitions(
        ("first", "draft", expr("not plan")), (["first", "draft"], "use")
    ).build()


def a_flag():
    builder = ApplicationBuilder().with_state(Job()).with_actions(use)
    builder.with_actions(first=with_a_flag).with_entrypoint("first")
    builder.with_transitions(("first", "use", when(ok=True)), ("first", "first")).build()


def a_computed_flag():
    builder = ApplicationBuilder().with_state(Job()).with_actions(use)
    builder.with_actions(first=with_a_computed_flag).with_entrypoint("first")
    builder.with_transitions(("first", "use", when(ok=True))).build()


def no_error():
    builder = ApplicationBuilder().with_state(Job()).with_actions(use)
    builder.with_actions(first=with_an_error).with_entrypoint("first")
    builder.with_transitions(("first", "use", when(error=None))).build()


def no_errors():
    builder = ApplicationBuilder().with_state(Job()).with_actions(use)
    builder.with_actions(first=with_errors).with_entrypoint("first")
    builder.with_transitions(("first", "first", expr("errors")), ("first", "use")).build()


def the_flag_that_the_action_asks():
    builder = ApplicationBuilder().with_state(Job()).with_actions(use)
    builder.with_actions(first=if_urgent).with_entrypoint("first")
    builder.with_transitions(("first", "use", when(urgent=True))).build()


def the_question_that_the_action_asks():
    builder = ApplicationBuilder().with_state(Job()).with_actions(use)
    builder.with_actions(first=idle, draft=from_the_history).with_entrypoint("first")
    builder.with_transitions(("first", "draft", expr("history")), ("draft", "use")).build()


def the_same_question_twice():
    builder = ApplicationBuilder().with_state(Job()).with_actions(use)
    builder.with_actions(first=idle, draft=draft, b=idle).with_entrypoint("first")
    builder.with_transitions(
        ("first", "draft", when(tries__gt=5)),
        (["first", "draft"], "b"),
        ("b", "use", when(tries__gt=7)),
    ).build()


def a_flag_that_starts_false():
    builder = ApplicationBuilder().with_state(Job()).with_actions(use)
    builder.with_actions(first=idle, draft=with_a_flag).with_entrypoint("first")
    builder.with_transitions(
        ("first", "use", when(ok=True)), ("first", "draft"), ("draft", "first")
    ).build()


def a_router_that_looks():
    builder = ApplicationBuilder().with_state(Job()).with_actions(use)
    builder.with_actions(first=router, draft=draft).with_entrypoint("first")
    builder.with_transitions(
        ("first", "use", when(route="use")), ("first", "draft"), ("draft", "first")
    ).build()


def a_verdict_on_it():
    builder = ApplicationBuilder().with_state(Job()).with_actions(use)
    builder.with_actions(first=maybe, check=validate).with_entrypoint("first")
    builder.with_transitions(("first", "check"), ("check", "use", when(ok=True))).build()


def a_new_draft_in_the_loop():
    builder = ApplicationBuilder().with_state(Job()).with_actions(use)
    builder.with_actions(first=draft, discard=discard).with_entrypoint("first")
    builder.with_transitions(("first", "use"), ("use", "discard"), ("discard", "first")).build()


def a_failure_after_the_write():
    builder = ApplicationBuilder().with_state(Job()).with_actions(use)
    builder.with_actions(first=draft, b=idle).with_entrypoint("first")
    builder.with_transitions(("first", "b"), ("b", "use", on_error())).build()


def a_guarded_error_edge():
    builder = ApplicationBuilder().with_state(Job()).with_actions(use)
    builder.with_actions(first=maybe, b=draft).with_entrypoint("first")
    builder.with_transitions(
        ("first", "b"), ("b", "b", on_error() & when(plan=None)), ("b", "use", on_error())
    ).build()


def alone(builder):
    return builder.with_actions(use).with_entrypoint("use").build()


def initial_values(job, plan):
    alone(ApplicationBuilder().with_state(Job(plan="tea")))
    alone(ApplicationBuilder().with_state(plan=plan))
    alone(ApplicationBuilder().with_state(job))
    alone(ApplicationBuilder().with_state(Job(**job)))
    alone(ApplicationBuilder().with_state(State({"plan": "tea"})))
    alone(ApplicationBuilder().with_state(SelfPlanning()))


def set_on_the_model_later():
    job = Job()
    job.plan = "tea"
    alone(ApplicationBuilder().with_state(job))


def supplied_between_steps():
    app = ApplicationBuilder().with_state(Job()).with_actions(use).with_entrypoint("use").build()
    app.update_state(app.state.update(plan="tea"))


def resumed_where_it_was():
    builder = ApplicationBuilder().with_actions(use, discard).with_transitions(("use", "discard"))
    builder.initialize_from(InMemoryPersister(), True, Job(plan="tea"), "use").build()


def forked():
    builder = ApplicationBuilder().with_actions(use)
    builder.initialize_from(InMemoryPersister(), False, Job(), "use", fork_from_app_id="a").build()


def one_of_two_shapes(careful):
    builder = ApplicationBuilder().with_state(Job()).with_actions(use, first=maybe)
    if careful:
        builder = builder.with_transitions(("first", "first", when(plan=None)))
    else:
        builder = builder.with_transitions(("first", "first", expr("not plan")))
    builder.with_transitions(("first", "use")).with_entrypoint("first").build()


def a_callback():
    builder = ApplicationBuilder().with_state(Job()).with_actions(use)
    builder.with_actions(first=by_a_callback).with_entrypoint("first")
    builder.with_transitions(("first", "use")).build()


def a_value_that_was_used():
    builder = ApplicationBuilder().with_state(Job()).with_actions(use)
    builder.with_actions(first=after_using_it).with_entrypoint("first")
    builder.with_transitions(("first", "use")).build()


def a_local_flag():
    builder = ApplicationBuilder().with_state(Job()).with_actions(use)
    builder.with_actions(first=once_found).with_entrypoint("first")
    builder.with_transitions(("first", "use")).build()


def a_loop_that_is_not_empty():
    builder = ApplicationBuilder().with_state(Job()).with_actions(use)
    builder.with_actions(first=from_some_lines).with_entrypoint("first")
    builder.with_transitions(("first", "use")).build()


def every_value_of_an_input():
    builder = ApplicationBuilder().with_state(Job()).with_actions(use)
    builder.with_actions(first=for_each_mode).with_entrypoint("first")
    builder.with_transitions(("first", "use")).build()
