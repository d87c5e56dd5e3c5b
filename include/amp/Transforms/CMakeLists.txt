amp_tablegen(Passes.td Passes.h.inc -gen-pass-decls -name=AmpTransforms)
amp_tablegen(Passes.td transforms-passes.md -gen-pass-doc)
amp_tablegen(TrainingPasses.td TrainingPasses.h.inc -gen-pass-decls -name=AmpTraining)
amp_tablegen(TrainingPasses.td training-passes.md -gen-pass-doc)
