# RUN: %{script}
"""The manual's C examples build, and its program runs from any folder."""

import os
import re
from pathlib import Path

from deploy import ROOT, call

CC = f"{os.environ['CC']} -Wall -Werror -Wl,--allow-shlib-undefined"


def find_block(page, language):
    return re.search(f"(?s)```{language}\n(.*?)```", (ROOT / "docs" / page).read_text())[1]


image = "tensor<1x3x224x224xf32>"
Path("model.mlir").write_text(f"""func.func @main(%x: {image}) -> {image} {{
  %y = math.exp %x : {image}
  return %y : {image} }}""")
include, body = find_block("deployment.md", "c").split("\n", 1)
Path("main.c").write_text(f"""{include}
#include <stdio.h>
static float pixels[3 * 224 * 224];
static void use(const float *data, const int64_t *sizes) {{
  printf("%g %d", data[0], (int)sizes[3]);
}}
int main(void) {{ {body} }}""")
commands = find_block("deployment.md", "sh").replace("./dev run ", "")
call("sh", "-ec", commands.replace("\ncc ", f"\n{CC} "))
assert call(Path("main").absolute(), cwd="..").stdout == "1 224"

handler, body = find_block("limits.md", "c").split("\n", 1)
Path("cancel.c").write_text(f"""#include "amp-c/Model.h"
#include "amp/Runtime/Runtime.h"
#include <time.h>
{handler}
bool run(AmpModel *model, time_t deadline, const AmpArgument *arguments, size_t count,
         AmpResult **results, AmpStringHandler onError) {{ {body} return ok; }}""")
call(os.environ["CC"], "-fsyntax-only", "-Wall", "-Werror", f"-I{ROOT}/include", "cancel.c")
