amp_tablegen(Passes.td Passes.h.inc -gen-pass-decls -name=AmpPrecision)
amp_tablegen(Passes.td precision-passes.md -gen-pass-doc)
