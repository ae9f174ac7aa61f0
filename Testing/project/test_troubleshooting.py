import ast
import re

from cmake_lists import FOLDERS


def texts_in(path):
    """Each string of a source file, with `{}` where an f-string has a value."""
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        parts = node.values if isinstance(node, ast.JoinedStr) else [node]
        if isinstance(node, ast.JoinedStr | ast.Constant):
            yield "".join(str(p.value) if isinstance(p, ast.Constant) else "{}" for p in parts)


def test_each_quoted_message_is_in_the_source(root):
    files = (path for folder in FOLDERS for path in (root / folder).rglob("*.py"))
    source = "\n".join(text for path in files for text in texts_in(path))
    page = (root / "docs" / "troubleshooting.md").read_text(encoding="utf-8")
    quotes = re.findall("`(.+?)`", " ".join(re.findall(r"(?m)^\| (`.+?) \|", page)))
    patterns = {quote: re.escape(quote).replace(r"\.\.\.", r"\S*\{\}\S*") for quote in quotes}
    assert len(quotes) > 50
    assert [quote for quote in quotes if not re.search(patterns[quote], source)] == []
