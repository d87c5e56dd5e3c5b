amp_tablegen(Passes.td Passes.h.inc -gen-pass-decls -name=AmpEmulation)
amp_tablegen(Passes.td emulation-passes.md -gen-pass-doc)
