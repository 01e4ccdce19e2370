"""The files of a page's script are joined into one, each with its own scope."""

import re
import subprocess

import pytest
from builders import ROOT, write

from aieval_meta.report.page.document import joined_scripts

SCRIPTS = ROOT / "aieval_meta/report/page/scripts"


def test_each_file_runs_once_after_its_imports_and_keeps_its_other_names(tool):
    sources = {
        "shared/a.js": 'const own = "a";\nconst hidden = 1;\nconsole.log(own);\nexport const first = () => own;',
        "page/b.js": 'import { first } from "../shared/a.js";\nconst own = "b";\nconsole.log(first() + own);',
        "page/main.js": 'import "./b.js";\nimport {\n  first,\n} from "../shared/a.js";\n'
        "console.log(first(), typeof own, typeof hidden);",
    }
    script = write("joined.js", joined_scripts("page/main.js", sources.__getitem__))
    printed = subprocess.check_output([tool("node"), script], encoding="utf-8")
    assert printed.splitlines() == ["a", "ab", "a undefined undefined"]


@pytest.mark.parametrize("line", ["export let a = 1;", "export default 1;", 'import * as all from "./a.js";'])
def test_a_form_that_cannot_be_joined_is_refused(line):
    with pytest.raises(ValueError, match=r"main\.js: this form"):
        joined_scripts("main.js", lambda _: line)


def test_every_file_and_export_is_used_by_a_page():
    sources = {path.relative_to(SCRIPTS).as_posix(): path.read_text("utf-8") for path in SCRIPTS.rglob("*.js")}
    pages = "\n".join(joined_scripts(f"{page}/main.js", sources.__getitem__) for page in ("score", "compare", "trend"))
    for path, source in sources.items():
        assert f'modules["{path}"] = ' in pages
        imported = " ".join(re.findall(rf'const \{{([^}}]+)\}} = modules\["{path}"\]', pages))
        exported = re.findall(r"^export (?:async )?\w+ (\w+)", source, re.MULTILINE)
        assert set(exported) == set(re.findall(r"\w+", imported)), path
