//===- main.c - The C API, as a C99 program uses it -----------------------===//

#include "amp-c/Accuracy.h"
#include "amp-c/Model.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define REQUIRE(condition)                                                     \
  do {                                                                         \
    if (!(condition)) {                                                        \
      printf("line %d: %s is false\n", __LINE__, #condition);                  \
      exit(1);                                                                 \
    }                                                                          \
  } while (0)

enum { N = 4 };

static const char source[] =
    "!m = tensor<4x4xf32>\n"
    "func.func @main(%x: !m) -> !m {\n"
    "  %zero = arith.constant dense<0.0> : !m\n"
    "  %y = linalg.matmul ins(%x, %x : !m, !m) outs(%zero : !m) -> !m\n"
    "  return %y : !m\n"
    "}\n";

static const int64_t sizes[] = {N, N};
static float x[N * N];

static AmpString text(const char *string) {
  AmpString result = {string, strlen(string)};
  return result;
}

static void print(AmpString message, void *userData) {
  (void)userData;
  printf("refused: %.*s\n", (int)message.size, message.data);
}

static const AmpStringHandler onError = {print, NULL};

static AmpResult *square(const AmpCompileOptions *options) {
  AmpModel *model =
      ampModelCompile(text(source), text("square.mlir"), options, onError);
  AmpArgument argument = {{AMP_ELEMENT_F32, 2, sizes}, x, 0};
  AmpResult *result = NULL;
  if (model)
    ampModelRun(model, &argument, 1, &result, NULL, NULL, onError);
  ampModelDestroy(model);
  return result;
}

static AmpCompileOptions *createOptions(const char *type) {
  AmpCompileOptions *options = ampCompileOptionsCreate();
  REQUIRE(options);
  ampCompileOptionsSetType(options, text(type));
  return options;
}

static void checkSquare(const char *type, double tolerance) {
  AmpCompileOptions *options = createOptions(type);
  AmpResult *result = square(options);
  ampCompileOptionsDestroy(options);
  REQUIRE(result);
  AmpTensorType shape = ampResultGetType(result);
  REQUIRE(shape.elementType == AMP_ELEMENT_F32 && shape.rank == 2);
  REQUIRE(shape.sizes[0] == N && shape.sizes[1] == N);

  const float *y = ampResultGetData(result);
  bool isExact = true;
  for (int i = 0; i < N * N; ++i) {
    double sum = 0;
    for (int k = 0; k < N; ++k)
      sum += (double)x[i / N * N + k] * x[k * N + i % N];
    REQUIRE(y[i] >= sum * (1 - tolerance) && y[i] <= sum * (1 + tolerance));
    isExact = isExact && y[i] == sum;
  }
  REQUIRE(isExact == (tolerance == 0));
  ampResultDestroy(result);
  printf("%s is within %g\n", type, tolerance);
}

static void checkRefusals(void) {
  AmpModel *model =
      ampModelCompile(text(source), text("square.mlir"), NULL, onError);
  REQUIRE(model && ampModelGetNumArguments(model) == 1);
  AmpArgument vector = {{AMP_ELEMENT_F32, 1, sizes}, x, 0};
  AmpResult *result = NULL;
  REQUIRE(!ampModelRun(model, &vector, 1, &result, NULL, NULL, onError));
  ampModelDestroy(model);
  REQUIRE(!ampModelCompile(text("func"), text("broken.mlir"), NULL, onError));
}

static bool getSample(const AmpModel *model, size_t index, AmpSample *sample,
                      void *userData) {
  AmpArgument argument = {ampModelGetArgumentType(model, 0), userData, 0};
  return index == 0 && ampSampleAppend(sample, argument);
}

static void addSize(AmpString string, void *userData) {
  *(size_t *)userData += string.size;
}

static void checkAccuracy(void) {
  AmpCompileOptions *options = createOptions("bf16");
  AmpSamples samples = {1, getSample, x};
  AmpComparison *comparison = ampCompare(text(source), text("square.mlir"),
                                         options, samples, NULL, onError);
  REQUIRE(comparison);
  size_t size = 0;
  AmpStringHandler onJson = {addSize, &size};
  ampComparisonGetJson(comparison, onJson);
  REQUIRE(size > 0);
  ampComparisonDestroy(comparison);
  puts("compared");

  AmpTuning *tuning = ampTune(text(source), text("square.mlir"), options,
                              samples, 1e-6, NULL, onError);
  REQUIRE(tuning && ampTuningIsWithinBudget(tuning));
  REQUIRE(ampTuningGetPolicy(tuning).size > 0);
  ampTuningDestroy(tuning);
  ampCompileOptionsDestroy(options);
  puts("tuned");
}

int main(void) {
  // Whole numbers whose products f32 holds exactly, and that bf16 rounds.
  for (int i = 0; i < N * N; ++i)
    x[i] = (float)(1001 + 7 * i);
  checkSquare("f32", 0);
  checkSquare("bf16", 0.02);
  checkRefusals();
  checkAccuracy();
  return 0;
}
