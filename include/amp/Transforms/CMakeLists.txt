amp_tablegen(Passes.td Passes.h.inc -gen-pass-decls -name=AmpTransforms)
amp_tablegen(Passes.td transforms-passes.md -gen-pass-doc)
