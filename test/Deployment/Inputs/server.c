// Four models in one process, used rightly and wrongly.

#define _POSIX_C_SOURCE 200809L

#include "check.h"
#include "frozen.h"
#include "network.h"
#include "pick.h"
#include "step.h"

#include <pthread.h>

enum { kWidth = 1024, kThreads = 4, kRuns = 6 };

static AmpLibraryError error;
static network_model *network;
static float rows[kThreads][kWidth];
static AmpValue serial[kThreads];

static AmpValue runNetwork(int count) {
  AmpValue x = {rows, {count, kWidth}}, y;
  CHECK(network_run(network, &x, &y, NULL) == AMP_LIBRARY_OK);
  CHECK(y.sizes[0] == count && y.sizes[1] == kWidth);
  return y;
}

static void *serve(void *first) {
  for (int run = 0; run < kRuns; ++run) {
    int index = (int)((AmpValue *)first - serial + run) % kThreads;
    AmpValue y = runNetwork(index + 1);
    CHECK(!memcmp(y.data, serial[index].data, (index + 1) * sizeof(rows[0])));
    network_release(&y);
  }
  return NULL;
}

static long countResidentKilobytes(const char *file) {
  FILE *maps = fopen("/proc/self/smaps", "r");
  CHECK(maps);
  char line[4400];
  long total = 0, number;
  for (int isOurs = 0; fgets(line, sizeof(line), maps);)
    if (sscanf(line, "Rss: %ld", &number) == 1)
      total += isOurs ? number : 0;
    else if (!strchr("ABCDEFGHIJKLMNOPQRSTUVWXYZ", line[0]))
      isOurs = strstr(line, file) != NULL;
  fclose(maps);
  return total;
}

static void testConstantWeights(void) {
  for (int index = 0; index < kThreads * kWidth; ++index)
    rows[index / kWidth][index % kWidth] = (float)(index % 13) - 6;
  CHECK(network_load(&network, &error) == AMP_LIBRARY_OK);
  // The weights take 2048.
  long resident = countResidentKilobytes("/network.so");
  CHECK(resident > 0 && resident < 1024);
  for (int index = 0; index < kThreads; ++index)
    serial[index] = runNetwork(index + 1);
  network_unload(network);

  // A second load reads the weights again.
  CHECK(network_load(&network, &error) == AMP_LIBRARY_OK);
  pthread_t threads[kThreads];
  for (int index = 0; index < kThreads; ++index)
    CHECK(!pthread_create(&threads[index], NULL, serve, &serial[index]));
  for (int index = 0; index < kThreads; ++index)
    pthread_join(threads[index], NULL);
  for (int index = 0; index < kThreads; ++index)
    network_release(&serial[index]);
}

static void checkRefused(AmpValue x, const char *text) {
  AmpValue y = x;
  CHECK_FAILS(network_run(network, &x, &y, &error),
              AMP_LIBRARY_INVALID_ARGUMENT, text);
  CHECK(!y.data);
  network_release(&y);
}

static void testBadArguments(void) {
  checkRefused((AmpValue){rows, {1, 3}}, "must be ?x1024xf32, not 1x3xf32");
  checkRefused((AmpValue){rows, {-1, kWidth}}, "not -1x1024xf32");
  checkRefused((AmpValue){rows, {INT64_MAX, kWidth}}, "too large");
  checkRefused((AmpValue){NULL, {1, kWidth}}, "argument 0 is missing");
  checkRefused((AmpValue){(char *)rows + 1, {1, kWidth}}, "not aligned");

  AmpValue x = {rows, {1, kWidth}}, y;
  const AmpLibraryStatus invalid = AMP_LIBRARY_INVALID_ARGUMENT;
  CHECK_FAILS(network_run(NULL, &x, &y, &error), invalid, "not loaded");
  CHECK_FAILS(network_run(network, NULL, &y, &error), invalid, "are null");
  CHECK_FAILS(network_run(network, &x, NULL, &error), invalid, "are null");
  CHECK_FAILS(frozen_run((frozen_model *)network, &x, &y, &error), invalid,
              "another library");
  CHECK(network_load(NULL, NULL) == invalid);
  network_unload(NULL);
}

static void testFrozen(void) {
  const AmpSignature *signature = frozen_signature();
  CHECK(!strcmp(signature->name, "frozen") && !strcmp(signature->type, "f32"));
  CHECK(!signature->arguments[0].isFrozen && signature->arguments[1].isFrozen);
  CHECK(signature->results[0].type == AMP_VALUE_F32);

  frozen_model *model;
  CHECK(frozen_load(&model, &error) == AMP_LIBRARY_OK);
  float x[] = {1, 2, 0}, w[] = {3, 4, 5};
  AmpValue arguments[] = {{x, {1, 2}}, {w, {2, 1}}}, y;
  const AmpLibraryStatus invalid = AMP_LIBRARY_INVALID_ARGUMENT;
  CHECK_FAILS(frozen_run(model, arguments, &y, &error), invalid,
              "prepare must come before run");
  for (w[0] = 3; w[0] < 5; ++w[0]) {
    CHECK(frozen_prepare(model, arguments, &error) == AMP_LIBRARY_OK);
    CHECK(frozen_run(model, arguments, &y, &error) == AMP_LIBRARY_OK);
    CHECK(*(float *)y.data == w[0] + 8);
    frozen_release(&y);
  }
  arguments[0].sizes[1] = 3;
  CHECK_FAILS(frozen_run(model, arguments, &y, &error), invalid, "models.mlir");
  arguments[1].sizes[0] = 3;
  CHECK_FAILS(frozen_run(model, arguments, &y, &error), invalid,
              "other sizes than those that were prepared");
  frozen_unload(model);
}

static void testFailureInside(void) {
  pick_model *model;
  CHECK(pick_load(&model, &error) == AMP_LIBRARY_OK);
  int16_t table[] = {1, 2, 3};
  int64_t at = 3;
  char flag = 0;
  double x = 4;
  AmpValue arguments[pick_argument_count] = {
      {table, {3}}, {&at, {0}}, {&flag, {0}}, {table, {3}}, {&x, {0}}};
  AmpValue results[pick_result_count];
  CHECK_FAILS(pick_run(model, arguments, results, &error),
              AMP_LIBRARY_INVALID_ARGUMENT, "models.mlir:");
  CHECK(!strncmp(error.message, "models.mlir:", 12));
  at = 2;
  CHECK(pick_run(model, arguments, results, &error) == AMP_LIBRARY_OK);
  CHECK(*(int16_t *)results[0].data == 3 && *(double *)results[3].data == 2);
  pick_release(results);
  pick_unload(model);
}

static void countCall(struct AmpCall *call, void *count) {
  *(int *)count += call != NULL;
}

static void testStep(void) {
  const AmpSignature *signature = step_signature();
  CHECK(signature->statusResult == 4 && signature->arguments[3].state == 2);
  CHECK(signature->results[2].state == 3 && signature->results[1].state == -1);
  CHECK(signature->arguments[0].master == -1);

  step_model *model;
  CHECK(step_load(&model, &error) == AMP_LIBRARY_OK && step_context(model));
  float w[16 * 4] = {0},
               scale = *(const float *)signature->arguments[3].initial;
  int64_t counters[4] = {0};
  AmpValue arguments[] = {{w, {16, 4}},
                          {rows[0], {64, 16}},
                          {w, {16, 4}},
                          {&scale, {0}},
                          {counters, {4}}};
  AmpValue results[step_result_count];
  CHECK_FAILS(step_run(model, arguments, results, &error),
              AMP_LIBRARY_INVALID_ARGUMENT, "argument 0 is state");
  arguments[2].data = rows[1];

  int calls = 0;
  AmpLibraryOptions options = {1, countCall, &calls};
  CHECK(!step_run_with(model, arguments, results, &options, &error));
  CHECK(calls == 1 && *(int32_t *)results[4].data == 2 && scale == 1 << 23);
  CHECK(results[0].data == w && w[0] == 0);
  step_release(results);
  options.noRedo = 0;
  CHECK(!step_run_with(model, arguments, results, &options, &error));
  CHECK(calls > 2 && *(int32_t *)results[4].data == 0 && w[0] != 0);
  step_release(results);
  step_unload(model);
}

int main(void) {
  testConstantWeights();
  testBadArguments();
  testFrozen();
  testFailureInside();
  testStep();
  network_unload(network);
  return 0;
}
