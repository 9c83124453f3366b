"""Draw an application or a graph. This imports the module that has it."""

import argparse
import sys
from contextlib import redirect_stdout
from pathlib import Path

from typedburr.cli._streams import emit
from typedburr.cli._targets import TargetError, load_graph
from typedburr.errors import TypedBurrError
from typedburr.graph.drawing import visualize
from typedburr.graph.drawing.formats import BINARY, FORMATS, format_of
from typedburr.graph.drawing.picture import write
from typedburr.graph.drawing.sketch import DIRECTIONS


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "target",
        metavar="MODULE:NAME",
        help="a module or a .py file, and in it an application, a graph, a builder, "
        "or a function without arguments that returns one",
    )
    parser.add_argument("-o", "--output", type=Path, metavar="FILE", help="default: stdout")
    parser.add_argument(
        "-f", "--format", choices=FORMATS, help="default: by the file's suffix, or else mermaid"
    )
    parser.add_argument("--direction", choices=DIRECTIONS, default="TB", help="default: TB")
    for part, meaning in (("conditions", "the conditions"), ("state", "reads and writes")):
        parser.add_argument(
            f"--no-{part}", dest=part, action="store_false", help=f"leave out {meaning}"
        )


def run(arguments: argparse.Namespace) -> int:
    file = None if arguments.output == Path("-") else arguments.output
    format = arguments.format or ("mermaid" if file is None else format_of(file))
    if format is None:
        arguments.refuse(f"the suffix of {file} names no format; pass --format")
    if file is None and format in BINARY and sys.stdout.isatty():
        arguments.refuse(f"{format} is not text; pass --output, or redirect stdout")
    try:
        with redirect_stdout(sys.stderr):  # what the module prints is no part of the picture
            graph = load_graph(arguments.target)
        layout = {"rankdir": arguments.direction}
        picture = visualize(graph, None, arguments.conditions, arguments.state, graph_attr=layout)
        _deliver(picture.pipe(format), file)
    except (TargetError, TypedBurrError, OSError) as error:
        arguments.refuse(str(error))
    return 0


def _deliver(content: bytes, file: Path | None) -> None:
    if file is None:
        emit(content)  # UTF-8, whatever the console's encoding
    else:
        write(file, content)
