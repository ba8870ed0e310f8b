"""Runs a page's Python blocks and `toolpath` commands in order, and checks any `output` block after them."""

import contextlib
import io
import re
import shlex

from helpers import toolpath

BLOCK = re.compile(r"^```(python|sh)\n(.*?)^```(?:\n+```output\n(.*?)^```)?", re.MULTILINE | re.DOTALL)


def run_page(text):
    namespace = {}
    for language, code, shown in BLOCK.findall(text):
        printed = run_python(code, namespace) if language == "python" else run_commands(code)
        assert [line for line in shown.splitlines() if not is_among(line, printed)] == [], printed


def run_python(code, namespace):
    with contextlib.redirect_stdout(io.StringIO()) as printed:
        exec(code, namespace)
    return printed.getvalue()


def run_commands(code):
    printed = ""
    for line in code.replace("\\\n", " ").splitlines():
        if line.startswith("toolpath ") and not line.startswith("toolpath browse"):
            done = toolpath(*shlex.split(line, comments=True)[1:])
            expected = re.search(r"# exits with (\d)", line)
            assert done.returncode == (int(expected[1]) if expected else 0), done.stdout + done.stderr
            printed += done.stderr + done.stdout
    return printed


def is_among(line, printed):
    """Spacing does not count, and `...` stands for any text."""
    pattern = ".*".join(re.escape("".join(part.split())) for part in line.split("..."))
    return re.search(pattern, "".join(printed.split()))
