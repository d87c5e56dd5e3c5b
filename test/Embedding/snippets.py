"""Each snippet of the manual's page is a part of a file that a test here builds."""

# RUN: %python %s %root

import re
import sys
from pathlib import Path

root = Path(sys.argv[1])
folders = [root / "examples/toy-compiler", root / "test/Embedding/Inputs/c-api"]
sources = [file.read_text() for each in folders for file in each.iterdir() if file.is_file()]
page = (root / "docs/embedding.md").read_text()
snippets = re.findall(r"^```(?:c|cpp|cmake)\n(.*?)^```$", page, re.MULTILINE | re.DOTALL)
assert snippets
for snippet in snippets:
    words = " ".join(snippet.split())
    assert any(words in " ".join(source.split()) for source in sources), snippet
