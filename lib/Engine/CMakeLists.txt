add_amp_library(AmpEngine
  Array.cpp
  CacheKey.cpp
  Cancellation.cpp
  CodeGen.cpp
  CompiledCode.cpp
  Compiler.cpp
  DiskCache.cpp
  Elements.cpp
  Frontend.cpp
  Invocation.cpp
  Jit.cpp
  Model.cpp
  OpGraph.cpp
  SharedPacks.cpp
  State.cpp
  StateCopies.cpp
  Target.cpp

  LINK_LIBS AmpPipelines AmpRuntime
)
# The disk cache tells one build from another by it.
target_link_options(AmpEngine INTERFACE LINKER:--build-id)
