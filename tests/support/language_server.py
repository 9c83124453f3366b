"""Enough of a client to ask a real language server for completions."""

import json
import subprocess
from itertools import count
from threading import Timer

from support.checkers import ENVIRONMENT

PATIENCE = 120


class LanguageServer:
    def __init__(self, command, folder, python):
        self._folder, self._python, self._ids = folder, python, count(1)
        self._process = subprocess.Popen(
            command, cwd=folder, env=ENVIRONMENT, stdin=subprocess.PIPE, stdout=subprocess.PIPE
        )
        self._watchdog = Timer(PATIENCE, self._process.kill)

    def __enter__(self):
        self._watchdog.start()
        folders = [{"uri": self._folder.as_uri(), "name": "project"}]
        capabilities = {"workspace": {"configuration": True}}
        self._ask("initialize", processId=None, capabilities=capabilities, workspaceFolders=folders)
        self._send(method="initialized", params={})
        return self

    def __exit__(self, *error):
        with self._process:  # closing its input ends it
            self._send(method="exit")
        self._watchdog.cancel()

    def completions(self, text):
        """The labels that are offered at the ``|`` in ``text``, without their punctuation."""
        before = text.partition("|")[0].split("\n")
        document = {"uri": (self._folder / f"draft{next(self._ids)}.py").as_uri()}
        opened = {**document, "languageId": "python", "version": 1, "text": text.replace("|", "")}
        self._send(method="textDocument/didOpen", params={"textDocument": opened})
        position = {"line": len(before) - 1, "character": len(before[-1])}
        answer = self._ask("textDocument/completion", textDocument=document, position=position)
        return {item["label"].strip("\"'=") for item in answer["items"]}

    def _ask(self, method, **params):
        number = next(self._ids)
        self._send(id=number, method=method, params=params)
        while True:
            message = self._receive()
            if "method" not in message and message["id"] == number:
                return message["result"]
            if "method" in message and "id" in message:
                asked = (message.get("params") or {}).get("items")
                settings = asked and [{"pythonPath": self._python} for _ in asked]
                self._send(id=message["id"], result=settings)

    def _send(self, **message):
        body = json.dumps({"jsonrpc": "2.0", **message}).encode()
        self._process.stdin.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
        self._process.stdin.flush()

    def _receive(self):
        headers = dict(line.split(b": ") for line in iter(self._header, b""))
        return json.loads(self._process.stdout.read(int(headers[b"Content-Length"])))

    def _header(self):
        return self._process.stdout.readline().strip()
