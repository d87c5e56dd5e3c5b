amp_tablegen(Passes.td Passes.h.inc -gen-pass-decls -name=AmpConversion)
amp_tablegen(Passes.td conversion-passes.md -gen-pass-doc)
