"""Plants small faults with mutmut, and reports which ones tests/unit does not notice.

Usage: python tests/mutants.py [MODULE]

MODULE is a package or a module, such as scoring or scoring/gate.py. The settings are in pyproject.toml.
"""

import ast
import os
import shutil
import subprocess
import sys
from collections import Counter, defaultdict
from pathlib import Path

from mutmut.configuration import config
from mutmut.mutation.data import SourceFileMutationData
from mutmut.mutation.diff_apply import get_diff_for_mutant
from mutmut.stats import status_by_exit_code
from mutmut.utils.file_utils import walk_mutatable_files

ROOT = Path(__file__).resolve().parent.parent
KILLED = ("killed", "timeout")


def chosen_files(module):
    files = sorted(walk_mutatable_files())
    if not module:
        return files
    name = module.removesuffix(".py").replace(".", "/")
    wanted = Path("aieval_meta", name.removeprefix("aieval_meta/"))
    chosen = [path for path in files if path.with_suffix("").is_relative_to(wanted)]
    if not chosen:
        sys.exit(f"{module} is not mutated. Name a module in: {', '.join(config().only_mutate)}")
    return chosen


def run_mutmut(files):
    # mutmut would keep old copies and old verdicts, even after a test has changed.
    folder = config().mutants_dir
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    patterns = []
    for path in files:
        module = ".".join(path.with_suffix("").parts).removesuffix(".__init__")
        patterns += [f"{module}.x_*", f"{module}.xǁ*"]  # mutmut's names for functions and for methods
    log = folder / "mutmut.log"
    print(f"Running mutmut. Its output goes to {log}.", file=sys.stderr)
    with log.open("wb") as output:
        command = [sys.executable, "-X", "utf8", "-m", "mutmut", "run", *patterns]
        finished = subprocess.run(command, stdout=output, stderr=subprocess.STDOUT)
    if finished.returncode:
        last_lines = log.read_text(encoding="utf-8").splitlines()[-40:]
        sys.exit("\n".join([*last_lines, "mutmut failed."]))


def statuses(path):
    data = SourceFileMutationData(path=path)
    data.load()
    return {name: status_by_exit_code[code] for name, code in data.exit_code_by_key.items()}


def show_survivors(path):
    untested = Counter()
    for name, status in statuses(path).items():
        if status == "no tests":
            untested[name.partition("__mutmut_")[0]] += 1
        elif status not in KILLED:
            print(f"{status}: {name}")
            for line in get_diff_for_mutant(name, path=path).splitlines()[2:]:
                if line.startswith(("-", "+")):
                    print(f"  {line}")
    for function, number in untested.items():
        print(f"no test calls: {function} ({number} mutants)")


def show_skipped_functions(path):
    """mutmut skips decorated functions, such as properties and cached functions."""
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.FunctionDef):
            decorators = [ast.unparse(decorator) for decorator in node.decorator_list]
            if decorators not in ([], ["staticmethod"], ["classmethod"]):
                print(f"not mutated: {path.as_posix()}:{node.lineno} {node.name} (@{decorators[0]})")


def show_shares(files):
    by_package = defaultdict(Counter)
    for path in files:
        by_package[path.parts[1]].update(statuses(path).values())
    print()
    for package, counts in by_package.items():
        if not counts:
            print(f"{package}: no mutants")
            continue
        killed = sum(counts[status] for status in KILLED)
        share = 1000 * killed // counts.total() / 10  # rounded down
        details = ", ".join(f"{status} {number}" for status, number in counts.most_common())
        print(f"{package}: {share}% killed, {killed} of {counts.total()} ({details})")


def main(module=None):
    os.chdir(ROOT)
    sys.stdout.reconfigure(errors="backslashreplace")
    files = chosen_files(module)
    run_mutmut(files)
    for path in files:
        show_survivors(path)
        show_skipped_functions(path)
    show_shares(files)


if __name__ == "__main__":
    if len(sys.argv) > 2:
        sys.exit(__doc__)
    main(*sys.argv[1:])
