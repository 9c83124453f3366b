"""A key's chain in memory, which is read back after every change."""

from typedburr import State
from typedburr.codec import chains
from typedburr.codec.coding import EXACT
from typedburr.values.comparing import same


def frozen(value):
    return State({"k": value})["k"]


class Chain:
    def __init__(self, value, coding=EXACT):
        self.coding = coding
        change, self.link = chains.start("k", frozen(value), 0, 0, coding)
        self.changes, self.written, self.operations = [change], 0, []

    @property
    def value(self):
        return self.link.value

    def save(self, value):
        change, self.link = chains.advance(
            "k", self.link, frozen(value), 0, self.coding, appended=False
        )
        if change is not None:
            self.changes = [change] if change.operation == chains.SET else [*self.changes, change]
            self.written += len(change.data)
            self.operations.append(change.operation)
        return change

    def load(self):
        return chains.follow(self.changes, self.coding)

    def check(self):
        loaded = self.load()
        assert same(loaded.value, self.value)
        assert (loaded.size, loaded.waste) == (self.link.size, self.link.waste)
