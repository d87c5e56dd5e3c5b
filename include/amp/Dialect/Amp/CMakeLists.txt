amp_tablegen(AmpDialect.td AmpDialect.h.inc -gen-dialect-decls)
amp_tablegen(AmpDialect.td AmpDialect.cpp.inc -gen-dialect-defs)
amp_tablegen(AmpDialect.td amp-dialect.md -gen-dialect-doc)
