"""``with_actions`` takes actions, however they were collected, and nothing else."""

from binds import add, answer

from typedburr import GraphBuilder, Result

listed = [add, answer]
named = {"first": answer, "last": Result("total")}

GraphBuilder().with_actions(*listed, **named)
for each in listed:
    GraphBuilder().with_actions(each)
GraphBuilder().with_actions("answer")  # T
GraphBuilder().with_actions(listed)  # T
GraphBuilder().with_actions(last=1)  # T
