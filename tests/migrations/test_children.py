"""A stored child goes through its parent's migrations when it goes on."""

from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from functools import partial

import pytest

from typedburr import ApplicationBuilder, GraphBuilder, Migration, State, action, subgraph
from typedburr.errors import GraphError, StateTypeError
from typedburr.parallelism import MapStates, RunnableGraph

RAN = []


@pytest.fixture(autouse=True)
def nothing_has_run():
    RAN.clear()


def claim_graph(key, asker="check", last="pay"):
    """It prepares, asks a person, and writes what it has under ``key`` to "paid"."""

    @action(reads=[], writes=[])
    def prepare(state):
        RAN.append("prepare")
        return state

    @action(reads=[key], writes=[], waits=True)
    def check(state, approved: bool):
        return state

    @action(reads=[key], writes=["paid"])
    def pay(state):
        return state.update(paid=state[key])

    builder = GraphBuilder().with_actions(prepare, **{asker: check, last: pay})
    return builder.with_transitions(("prepare", asker), (asker, last)).build()


def parent(store, children, *migrations, name="claims", state=None, executor=None):
    builder = (
        ApplicationBuilder()
        .with_actions(**{name: children})
        .initialize_from(store, True, state or {}, name)
        .with_state_persister(store)
        .with_identifiers(app_id="a")
        .with_migrations(*migrations)
    )
    return (builder.with_parallel_executor(executor) if executor else builder).build()


def sub(key, own=None, asker="check", model=None):
    graph = claim_graph(own or key, asker)
    return subgraph(graph, "prepare", reads={key: own or key}, writes=["paid"], model=model)


class Map(MapStates):
    writes = ("paid",)

    def __init__(self, key, graph):
        super().__init__()
        self.key, self.graph = key, graph

    @property
    def reads(self):
        return [self.key]

    def action(self, state, inputs):
        return self.graph

    def states(self, state, context, inputs):
        return [state.update(number=number) for number in range(2)]

    def reduce(self, state, states):
        return state.update(paid=[each["paid"] for each in states][1])


def mapped(key, asker="check"):
    return Map(key, RunnableGraph(claim_graph(key, asker), "prepare", ["pay"]))


def waiting(store, children, **state):
    app = parent(store, children, state={"dollars": 5, "name": "Ann", **state})
    app.run()
    RAN.clear()
    return [request.id for request in app.requests]


def answered(build, ids):
    """Each move is made by a new process, as it were."""
    for each in ids:
        build().answer(each, {"approved": True})
        state = build().run()[2]
    assert not RAN
    return state


def to_cents(old):
    old["cents"] = 100 * old.pop("dollars")
    return old


def retitle(old):
    old["title"] = old.pop("name")
    return old


@pytest.mark.parametrize("make", [sub, mapped])
def test_a_waiting_child_is_migrated_once_and_keeps_its_request(store, make):
    ids = waiting(store, make("dollars"))
    migrations = (
        Migration(to_cents, {"check": "review", "claims": "refunds"}),
        Migration(retitle),  # which does not concern the child
    )

    def build():
        return parent(store, make("cents", asker="review"), *migrations, name="refunds")

    assert [(each.id, each.action, each.path[0][0], each.state) for each in build().requests] == [
        (each, "review", "refunds", {"cents": 500}) for each in ids
    ]
    assert answered(build, ids) == {"cents": 500, "title": "Ann", "paid": 500}


def test_a_sub_graph_s_keys_go_by_the_parent_s_names(release, store):
    model = release("class Claim(BaseModel):\n  price: int = 0\n  paid: int = 0").Claim
    children = sub("dollars", "price", model=model)
    ids = waiting(store, children)
    double = Migration(lambda old: {**old, "dollars": 2 * old["dollars"], "language": "en"})
    assert answered(lambda: parent(store, children, double), ids)["paid"] == 10


def test_a_nested_sub_graph_comes_along(store):
    def nested(key, inner):
        graph = GraphBuilder().with_actions(**{inner: sub(key)}).build()
        return subgraph(graph, inner, reads=[key], writes=["paid"])

    ids = waiting(store, nested("dollars", "inner"))
    migration = Migration(to_cents, {"inner": "deep"})

    def build():
        return parent(store, nested("cents", "deep"), migration)

    assert build().requests[0].path == (("claims", 0), ("deep", 0))
    assert answered(build, ids)["paid"] == 500


def test_a_child_s_action_keeps_a_name_that_its_graph_still_has(store):
    ids = waiting(store, sub("dollars"))
    migration = Migration(actions={"check": "review"})
    assert parent(store, sub("dollars"), migration).requests[0].action == "check"
    assert answered(lambda: parent(store, sub("dollars"), migration), ids)["paid"] == 5


def test_a_child_may_have_a_migration_of_its_own(store):
    ids = waiting(store, sub("dollars"))
    own = Migration(children={"claims": Migration(to_cents, {"check": "review"})})
    later = Migration(actions={"claims": "refunds"})
    children = sub("dollars", "cents", "review")
    state = answered(lambda: parent(store, children, own, later, name="refunds"), ids)
    assert (state["dollars"], state["paid"]) == (5, 500)


@pytest.mark.parametrize("make", [sub, mapped])
def test_a_function_that_a_child_has_only_some_keys_for_is_refused(store, make):
    ids = waiting(store, make("dollars"))
    both = Migration(lambda old: {**retitle(old), "dollars": 2 * old["dollars"]})
    with pytest.raises(StateTypeError, match='uses "dollars", which the child has'):
        answered(lambda: parent(store, make("dollars"), both), ids)


WORDS = {"5": "five"}
RENAMED = {"quote": "offer"}


def rename(old, names):
    return {names.get(key, key): value for key, value in old.items()}


def by_table(old):
    return rename(retitle(old), RENAMED)


def by_lookup(old):
    return {**old, "quote": WORDS[str(old["quote"])]} if "quote" in old else old


@pytest.mark.parametrize(
    "function",
    [by_table, by_lookup, partial(lambda old, names: rename(retitle(old), names), names=RENAMED)],
)
def test_so_is_one_that_fails_and_uses_a_key_that_only_the_child_has(release, sqlite, function):
    source = "class Claim(BaseModel):\n  dollars: int\n  quote: Any = 7\n  paid: Any = None"
    children = offering(release(source).Claim, "quote")
    ids = waiting(sqlite, children)
    with pytest.raises(StateTypeError, match=r'raised KeyError for a child .* uses "quote"'):
        answered(lambda: parent(sqlite, children, Migration(function)), ids)


def test_a_waiting_child_at_an_action_that_is_gone_does_not_start_again(store):
    ids = waiting(store, sub("dollars"))
    with pytest.raises(GraphError, match='"check"'):
        answered(lambda: parent(store, sub("dollars", asker="review")), ids)
    migration = Migration(actions={"check": "review"})
    assert parent(store, sub("dollars", asker="review"), migration).run()[2]["paid"] == 5


def test_a_class_in_a_child_s_state_is_found_through_its_model(release, store):
    source = """
        class Price(BaseModel):
            cents: int
        class Claim(BaseModel):
            price: Price
            paid: Any = None
    """
    old = release(source, "old_home")
    ids = waiting(store, sub("dollars", "price", model=old.Claim), dollars={"cents": 5})
    new = release(source, "new_home")
    state = answered(lambda: parent(store, sub("dollars", "price", model=new.Claim)), ids)
    assert state["paid"] == new.Price(cents=5)


@action(reads=["dollars", "number"], writes=["paid"])
def pay(state: State) -> State:
    return state.update(paid=state["dollars"])


@action(reads=["dollars", "number"], writes=["paid"])
def flaky(state: State) -> State:
    RAN.append(state["number"])
    if RAN == [0, 1]:
        raise OSError
    return state.update(paid=state["dollars"])


@pytest.mark.parametrize(
    ("function", "ran", "paid"),
    [(lambda old: {**old, "new": 1}, [1], 5), (lambda old: {**old, "dollars": 6}, [0, 1], 6)],
)
def test_a_finished_child_of_a_failed_step_is_reused_unless_it_was_given_other_values(
    sqlite, function, ran, paid
):
    options = {"state": {"dollars": 5}, "executor": lambda: ThreadPoolExecutor(1)}
    with pytest.raises(OSError):
        parent(sqlite, Map("dollars", flaky), **options).run()
    migration = Migration(function, {"claims": "refunds"})
    app = parent(sqlite, Map("dollars", flaky), migration, name="refunds", **options)
    assert (app.run()[2]["paid"], RAN[2:]) == (paid, ran)


def test_a_lambda_does_not_keep_children_from_other_processes(sqlite):
    lambda_ = Migration(lambda old: old)
    options = {"state": {"dollars": 5}, "executor": lambda: ProcessPoolExecutor(1)}
    assert parent(sqlite, Map("dollars", pay), lambda_, **options).run()[2]["paid"] == 5


OFFERS = """
    class Offer(BaseModel):
        {cents}: int
    class Claim(BaseModel):
        dollars: int = 0
        {offer}: Offer = Offer({cents}=70)
        {note}: str = ""
        paid: Any = None
"""


def offering(model, key, *, depth=1):
    graph = claim_graph(key)
    children = subgraph(graph, "prepare", model=model, reads=["dollars"], writes=["paid"])
    for _ in range(1, depth):
        graph = GraphBuilder().with_actions(inner=children).build()
        children = subgraph(graph, "inner", reads=["dollars"], writes=["paid"])
    return children


def rename_all(old):
    old["remark"], old["offer"] = old.pop("note"), old.pop("quote")
    old["offer"]["cents"] = old["offer"].pop("amount")
    return old


@pytest.mark.parametrize("depth", [1, 2])
def test_a_request_is_migrated_with_the_keys_that_it_does_not_show(release, store, depth):
    old = release(OFFERS.format(cents="amount", offer="quote", note="note"))
    ids = waiting(store, offering(old.Claim, "quote", depth=depth))
    new = release(OFFERS.format(cents="cents", offer="offer", note="remark"))
    migration = Migration(children={"claims" if depth == 1 else "inner": Migration(rename_all)})

    def build():
        return parent(store, offering(new.Claim, "offer", depth=depth), migration)

    assert [(r.id, r.state) for r in build().requests] == [(ids[0], {"offer": new.Offer(cents=70)})]
    assert answered(build, ids)["paid"] == new.Offer(cents=70)


def test_a_sub_graph_s_request_is_that_of_today_s_action(store):
    [request_id] = waiting(store, sub("dollars"))

    @action(reads=["dollars"], writes=["paid"], waits=True)
    def sign(state, share: float):
        return state.update(paid=share * state["dollars"])

    graph = GraphBuilder().with_actions(sign).build()
    children = subgraph(graph, "sign", reads=["dollars"], writes=["paid"])
    app = parent(store, children, Migration(actions={"check": "sign"}))
    assert app.requests[0].schema["required"] == ["share"]
    app.answer(request_id, {"share": "0.5"})
    assert app.run()[2]["paid"] == 2.5


@pytest.mark.parametrize("name", ["claims", "refunds"])
def test_a_child_s_migration_goes_by_either_name_and_keeps_the_renamed_actions(store, name):
    ids = waiting(store, sub("dollars"))
    renamed = {"claims": "refunds", "check": "review"}
    migration = Migration(actions=renamed, children={name: Migration(to_cents)})
    children = sub("dollars", "cents", "review")
    assert answered(lambda: parent(store, children, migration, name="refunds"), ids)["paid"] == 500


def test_the_error_for_a_child_s_own_key_shows_a_migration_for_the_child(release, store):
    old = release(OFFERS.format(cents="cents", offer="quote", note="note"))
    ids = waiting(store, offering(old.Claim, "quote", depth=2))
    new = release(OFFERS.format(cents="cents", offer="bid", note="remark"))
    with pytest.raises(StateTypeError) as caught:
        answered(lambda: parent(store, offering(new.Claim, "bid", depth=2)), ids)
    inner = 'Migration(children={"inner": Migration(state=upgrade)})'
    assert f'with_migrations(Migration(children={{"claims": {inner}}}))' in str(caught.value)
    assert 'old["..."] = old.pop("quote")' in str(caught.value)  # either field could be meant
    assert '"bid" or "remark"' in str(caught.value)
