# RUN: %{script}
"""Several models in one process: threads, frozen weights, state, and wrong calls."""

from deploy import MODELS, STEP, build, call, write_network

write_network("network.mlir", width=1024)
call("amp-compile", "network.mlir", "-o", "network.so", "--type=bf16")
call("amp-compile", MODELS, "-o", "libfrozen.so", "--entry=frozen", "--type=f32")
call("amp-compile", MODELS, "-o", "a.so", "--entry=pick", "--prefix=pick", "--header=pick.h")
call("amp-compile", STEP, "-o", "step.so", "--type=f16")
build("server", "./network.so", "./libfrozen.so", "./a.so", "./step.so")
call("./server")
