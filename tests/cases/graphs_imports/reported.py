import shop.conditions
import shop.flows.packing as packing
from shop import Order, Step, discount, ship
from shop.flows import PACKING, builder
from shop.names import *

from typedburr import ApplicationBuilder, when


def from_modules():
    return (
        ApplicationBuilder()
        .with_state(Order())
        .with_actions(shop.take, packing.pack)
        .with_actions(ship)  # E: state-type
        .with_actions(discount)  # E: unknown-key
        .with_transitions(
            (FIRST, Step.PACK, shop.conditions.is_paid),  # E: unknown-key
            (Step.PACK, Step.SHIP.value, shop.conditions.is_packed),
            (Step.PACK, "discount", when(status="packed")),  # E: shadowed-transition
            (Step.SHIP, Step.REFUND),  # E: unknown-action
        )
        .with_entrypoint(FIRST)
        .build()
    )


def on_top_of_a_graph():
    app = (
        ApplicationBuilder()
        .with_graph(PACKING)
        .with_actions(packing.pack)  # E: duplicate-action
        .with_actions(ship)  # E: unreachable-action
        .with_transitions(
            ("take", "repack", when(total=0)),  # E: shadowed-transition
        )
        .with_entrypoint(Step.TAKE)
        .build()
    )
    app.run(halt_after=[Step.REFUND])  # E: unknown-action


def on_top_of_a_builder():
    return builder().with_entrypoint(Step.PACK).build()  # E: unknown-action
