"""Run the language server, for an editor, on standard input and output."""

import argparse


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--stdio", action="store_true", help="changes nothing; some editors pass it"
    )


def run(arguments: argparse.Namespace) -> int:
    from typedburr_lint.server.protocol import Server

    Server().serve()
    return 0
