"""The command as a real process, after some Python code has set up a fault."""

import os
import subprocess
import sys

import pytest

posix_only = pytest.mark.skipif(os.name == "nt", reason="needs POSIX signals and devices")


def process(*arguments, setup="", **options):
    modules = "signal, sys" if os.name == "nt" else "resource, signal, sys"
    script = f"import {modules}\n{setup}" if setup else ""
    script += "\nfrom aieval_meta.cli import run\nrun()"
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "timeout": 60} | options
    return subprocess.run([sys.executable, "-B", "-c", script, *map(str, arguments)], check=False, **options)


def started(command, fault, stdout=subprocess.PIPE):
    """The same, with the output as text."""
    return process(*command, setup=fault, stdout=stdout, encoding="utf-8")


def signal_at(event, stop):
    """Comes when Python is about to do this to a temporary file."""
    return (
        "signal.signal(signal.SIGINT, signal.default_int_handler)\n"
        f"sys.addaudithook(lambda event, about: event == {event!r} and '.aieval-meta-' in str(about[0])"
        f" and signal.raise_signal({int(stop)}))"
    )
