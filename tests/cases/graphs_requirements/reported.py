from steps import *

from typedburr import ApplicationBuilder, expr, lmda, on_error, when
from typedburr.persistence import InMemoryPersister


def no_write():
    builder = ApplicationBuilder().with_state(Job()).with_actions(use)  # E: unmet-requirement
    builder.with_actions(first=idle).with_entrypoint("first")
    builder.with_transitions(("first", "use")).build()


def a_write_on_one_path():
    builder = ApplicationBuilder().with_state(Job()).with_actions(use)  # E: unmet-requirement
    builder.with_actions(first=maybe).with_entrypoint("first")
    builder.with_transitions(("first", "use")).build()


def a_variable_that_stays_none():
    builder = ApplicationBuilder().with_state(Job()).with_actions(use)  # E: unmet-requirement
    builder.with_actions(first=by_a_variable).with_entrypoint("first")
    builder.with_transitions(("first", "use")).build()


def the_model_style():
    builder = ApplicationBuilder().with_state(Job()).with_actions(use)  # E: unmet-requirement
    builder.with_actions(first=model_maybe).with_entrypoint("first")
    builder.with_transitions(("first", "use")).build()


def a_result_of_none():
    builder = ApplicationBuilder().with_state(Job()).with_actions(use)  # E: unmet-requirement
    builder.with_actions(first=Giving()).with_entrypoint("first")
    builder.with_transitions(("first", "use")).build()


def a_loop_that_may_be_empty():
    builder = ApplicationBuilder().with_state(Job()).with_actions(use)  # E: unmet-requirement
    builder.with_actions(first=from_the_history).with_entrypoint("first")
    builder.with_transitions(("first", "use")).build()


def a_write_that_is_caught():
    builder = ApplicationBuilder().with_state(Job()).with_actions(use)  # E: unmet-requirement
    builder.with_actions(first=with_a_flag).with_entrypoint("first")
    builder.with_transitions(("first", "use")).build()


def a_way_round_the_write():
    builder = ApplicationBuilder().with_state(Job()).with_actions(use)  # E: unmet-requirement
    builder.with_actions(first=idle, draft=draft).with_entrypoint("first")
    builder.with_transitions(
        ("first", "draft", when(urgent=False)), (["first", "draft"], "use")
    ).build()


def an_inverted_guard():
    builder = ApplicationBuilder().with_state(Job()).with_actions(use)  # E: unmet-requirement
    builder.with_actions(first=maybe).with_entrypoint("first")
    builder.with_transitions(("first", "use", when(plan=None))).build()


def an_inverted_guard_on_an_unknown_value():
    builder = ApplicationBuilder().with_state(Job()).with_actions(use)  # E: unmet-requirement
    builder.with_actions(first=draft).with_entrypoint("first")
    builder.with_transitions(("first", "use", expr("plan is None"))).build()


def an_inverted_function():
    builder = ApplicationBuilder().with_state(Job()).with_actions(use)  # E: unmet-requirement
    builder.with_actions(first=maybe).with_entrypoint("first")
    builder.with_transitions(("first", "use", lmda(lambda s: not s["plan"], ["plan"]))).build()


def a_guard_with_an_alternative():
    builder = ApplicationBuilder().with_state(Job()).with_actions(use)  # E: unmet-requirement
    builder.with_actions(first=maybe).with_entrypoint("first")
    builder.with_transitions(("first", "use", expr("plan or urgent"))).build()


def a_guard_of_another_key():
    builder = ApplicationBuilder().with_state(Job()).with_actions(use)  # E: unmet-requirement
    builder.with_actions(first=maybe).with_entrypoint("first")
    builder.with_transitions(("first", "use", when(error__isnot=None))).build()


def an_inverted_flag():
    builder = ApplicationBuilder().with_state(Job()).with_actions(use)  # E: unmet-requirement
    builder.with_actions(first=with_a_flag).with_entrypoint("first")
    builder.with_transitions(("first", "use", when(ok=False))).build()


def the_other_value_of_what_the_action_asks():
    builder = ApplicationBuilder().with_state(Job()).with_actions(use)  # E: unmet-requirement
    builder.with_actions(first=if_urgent).with_entrypoint("first")
    builder.with_transitions(("first", "use", when(urgent=False))).build()


def giving_up():
    builder = ApplicationBuilder().with_state(Job()).with_actions(use)  # E: unmet-requirement
    builder.with_actions(first=counted).with_entrypoint("first")
    builder.with_transitions(
        ("first", "use", when(ok=True) | when(tries__gte=3)), ("first", "first")
    ).build()


def a_weaker_question():
    builder = ApplicationBuilder().with_state(Job()).with_actions(use)  # E: unmet-requirement
    builder.with_actions(first=idle, draft=draft, b=idle).with_entrypoint("first")
    builder.with_transitions(
        ("first", "draft", when(tries__gt=7)),
        (["first", "draft"], "b"),
        ("b", "use", when(tries__gt=5)),
    ).build()


def a_supervisor_that_may_skip_it():
    builder = ApplicationBuilder().with_state(Job()).with_actions(use)  # E: unmet-requirement
    builder.with_actions(first=supervisor, draft=draft).with_entrypoint("first")
    builder.with_transitions(
        ("first", "use", when(route="use")), ("first", "draft"), ("draft", "first")
    ).build()


def a_discard_in_the_loop():
    builder = ApplicationBuilder().with_state(Job()).with_actions(use)  # E: unmet-requirement
    builder.with_actions(first=draft, discard=discard).with_entrypoint("first")
    builder.with_transitions(("first", "use"), ("use", "discard"), ("discard", "use")).build()


def a_wipe():
    builder = ApplicationBuilder().with_state(Job()).with_actions(use)  # E: unmet-requirement
    builder.with_actions(first=draft, wipe=wipe).with_entrypoint("first")
    builder.with_transitions(("first", "wipe"), ("wipe", "use")).build()


def a_flag_that_outlives_it():
    builder = ApplicationBuilder().with_state(Job()).with_actions(use)  # E: unmet-requirement
    builder.with_actions(first=with_a_flag, discard=discard).with_entrypoint("first")
    builder.with_transitions(("first", "discard"), ("discard", "use", when(ok=True))).build()


def a_failure():
    builder = ApplicationBuilder().with_state(Job()).with_actions(use)  # E: unmet-requirement
    builder.with_actions(first=draft, b=idle).with_entrypoint("first")
    builder.with_transitions(
        ("first", "use"), ("first", "b", on_error(ValueError)), ("b", "use")
    ).build()


def a_class():
    builder = ApplicationBuilder().with_actions(use=Use())  # E: unmet-requirement
    builder.with_state(Job()).with_entrypoint("use").build()


def without_a_model():
    builder = ApplicationBuilder().with_actions(use)  # E: unmet-requirement
    builder.with_state(other=1).with_entrypoint("use").build()


def none_in_a_dict():
    builder = ApplicationBuilder().with_actions(use)  # E: unmet-requirement
    builder.initialize_from(InMemoryPersister(), True, {"plan": None}, "use").build()


def factory(plan=None):
    builder = ApplicationBuilder().with_actions(use)  # E: unmet-requirement
    return builder.with_state(Job(plan=plan)).with_entrypoint("use").build()


def left_to_its_default():
    factory().run()


def resumed_at_the_entrypoint():
    builder = ApplicationBuilder().with_actions(use)  # E: unmet-requirement
    builder.with_actions(discard).with_transitions(("use", "discard"))
    builder.initialize_from(InMemoryPersister(), False, Job(plan="tea"), "use").build()


def a_forgotten_value_of_an_input():
    builder = ApplicationBuilder().with_state(Job()).with_actions(use)  # E: unmet-requirement
    builder.with_actions(first=for_most_sizes).with_entrypoint("first")
    builder.with_transitions(("first", "use")).build()
