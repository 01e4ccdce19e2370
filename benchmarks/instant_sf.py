"""Answers as sf would, at once, so that only the own work of `run` is timed. Its first argument is a folder."""

import json
import sys
from pathlib import Path

if "query" in sys.argv:
    soql = Path(sys.argv[sys.argv.index("--file") + 1]).read_text(encoding="utf-8")
    records = {"Organization": [{"IsSandbox": True}], "BotVersion": [{"DeveloperName": "v1", "Status": "Active"}]}
    table = soql.partition(" FROM ")[2].split()[0]
    print(json.dumps({"result": {"records": records[table]}}))
elif "POST" in sys.argv:
    print(json.dumps({"runId": "4KB000000000001AAA", "status": "NEW"}))
elif any(argument.endswith("/results") for argument in sys.argv):
    sys.stdout.buffer.write(Path(sys.argv[1], "matching.json").read_bytes())
else:
    print(json.dumps({"status": "COMPLETED"}))
