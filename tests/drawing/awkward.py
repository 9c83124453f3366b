"""Text that means something in DOT, Mermaid, Markdown, HTML or XML, and a graph that has it."""

import random

from typedburr import Condition, GraphBuilder, action

TEXTS = [
    *"end graph subgraph style class classDef click default linkStyle call href v o x".split(),
    *"node edge digraph strict start root constructor __proto__ _self %1 a:b a.b 1 -1".split(),
    *r'" "quoted" \ \\ a\ \" \N \G \E \T \H \L \n \l \start \x00 charset= charset="x"'.split(),
    *"<b>bold</b> <script>alert(1)</script> <br/> < > ]]> <!-- & &amp; &nbsp; &#65; &;".split(),
    *"a[0] [a](b) {a|b} (( )) | --> -.-> --- === ; # #35; #quot; %% @{shape:x} :::big".split(),
    *"*a* **a** _a_ __a__ `a` ~~a~~ $$x$$ fa:fa-car www.example.com a@example.com ' '' +".split(),
    *"größe 注文 ошибка שלום 🙂 ﬂ°°65¶ß a_b a-b a_45_b".split(),
    "1. first",
    "- item",
    "# title",
    "direction LR",
    "style a fill:#f00;",
    "<img src=x onerror=alert(1)>",
    '%%{init: {"theme": "dark"}}%%',
    '"] ; injected [label="x',
    'kind="a", b > 2 & ~c',
    "two\nlines",
    "two\n===",
]
_PIECES = [*TEXTS, *"\"\\&#;:<>[]{}()|_*`%$-.=' "]


def mixtures(count, seed=0):
    rng = random.Random(seed)
    texts = ("".join(rng.choices(_PIECES, k=rng.randint(2, 4))) for _ in range(count))
    return [text for text in dict.fromkeys(texts) if len(text) < 50 and text.strip()]


def graph_with(texts):
    """Each text is an action's name, its key, and the condition of its edge to itself."""
    builder = GraphBuilder()
    for text in texts:
        builder.with_actions(**{text: action(reads=[text], writes=[])(lambda state: state)})
        builder.with_transitions((text, text, Condition([], bool, text)))
    return builder.build()
