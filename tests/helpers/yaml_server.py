"""Talks to the real yaml-language-server as an editor does."""

import json
import subprocess
from contextlib import contextmanager
from pathlib import Path
from threading import Timer


class YamlServer:
    def __init__(self, process, settings):
        self.process, self.settings = process, settings

    def send(self, **message):
        body = json.dumps({"jsonrpc": "2.0", **message}).encode("utf-8")
        self.process.stdin.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
        self.process.stdin.flush()

    def wait_for(self, is_wanted):
        while header := self.process.stdout.readline():
            self.process.stdout.readline()
            message = json.loads(self.process.stdout.read(int(header.split()[1])))
            if message.get("method") == "workspace/configuration":
                sections = [self.settings.get(item["section"], {}) for item in message["params"]["items"]]
                self.send(id=message["id"], result=sections)
            elif "method" in message and "id" in message:
                self.send(id=message["id"], result=None)
            if is_wanted(message):
                return message
        raise AssertionError("The server stopped.")

    def ask(self, method, **params):
        self.send(id="asked", method=method, params=params)
        return self.wait_for(lambda message: message.get("id") == "asked")["result"]

    def open(self, name, text):
        """Open a file, and return its problems, each as a line from 1 and a message."""
        uri = Path(name).resolve().as_uri()
        document = {"uri": uri, "languageId": "yaml", "version": 1, "text": text}
        self.send(method="textDocument/didOpen", params={"textDocument": document})
        found = self.wait_for(lambda each: "Diagnostics" in each.get("method", "") and each["params"]["uri"] == uri)
        return [(each["range"]["start"]["line"] + 1, each["message"]) for each in found["params"]["diagnostics"]]

    def at(self, request, name, line, column):
        position = {"line": line - 1, "character": column - 1}
        document = {"uri": Path(name).resolve().as_uri()}
        return self.ask(f"textDocument/{request}", textDocument=document, position=position)


@contextmanager
def yaml_server(node, package, schemas):
    """Start it in the working folder. Its catalogues of schemas are off, so it needs no network."""
    off = {"enable": False}
    settings = {"yaml": {"schemas": schemas, "schemaStore": off, "kubernetesCRDStore": off}}
    settings["yaml"].update(validate=True, hover=True, completion=True)
    command = [node, package / "bin" / "yaml-language-server", "--stdio"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        deadline = Timer(120, process.kill)
        deadline.start()
        try:
            server = YamlServer(process, settings)
            server.ask("initialize", rootUri=Path.cwd().as_uri(), capabilities={"workspace": {"configuration": True}})
            server.send(method="initialized", params={})
            server.wait_for(lambda message: message.get("method") == "workspace/configuration")
            yield server
        finally:
            deadline.cancel()
            process.kill()
