import vendor
from shop import Order, Step, take
from shop.flows import PACKING, builder
from shop.flows.packing import looping_builder
from vendor.flows import CHECKOUT, pay

from typedburr import ApplicationBuilder


def part_of_a_graph():
    app = ApplicationBuilder().with_state(Order()).with_graph(PACKING).with_entrypoint("take")
    app.build().run(halt_after=[Step.PACK], inputs={"item": "tea"})


def part_of_a_builder():
    return builder().with_entrypoint(Step.TAKE).build()


def reported_where_it_is_written():
    return looping_builder().build()


def with_a_librarys_graph():
    app = ApplicationBuilder().with_graph(CHECKOUT).with_actions(take).with_entrypoint("cart")
    app.build().run(halt_after=["paid"], inputs={"card": ""})


def with_a_librarys_actions():
    return (
        ApplicationBuilder()
        .with_actions(take, pay)
        .with_transitions(("take", "pay"), ("@tag:billing", vendor.NEXT))
        .with_entrypoint("take")
        .build()
    )
