// Classifies a picture with ResNet-50 from amp-compile. See docs/deployment.md.
//
//   resnet50 image.bin labels.txt [RUNS]

#define _POSIX_C_SOURCE 200809L

#include "resnet50.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { kSide = 224, kTop = 5, kWarmUpRuns = 3 };

static void fail(const char *what, const char *detail) {
  fprintf(stderr, "error: %s: %s\n", what, detail);
  exit(EXIT_FAILURE);
}

static void readImage(const char *path, float *pixels, size_t count) {
  FILE *file = fopen(path, "rb");
  if (!file || fread(pixels, sizeof(float), count, file) != count)
    fail("cannot read 3x224x224 floats from the file", path);
  fclose(file);
}

/// Prints line `index` of the file.
static void printLabel(const char *path, int64_t index) {
  char line[1024];
  FILE *file = fopen(path, "r");
  for (; index >= 0; --index)
    if (!file || !fgets(line, sizeof(line), file))
      fail("cannot read a label for each class from the file", path);
  fclose(file);
  fputs(line, stdout);
}

static int compareFloats(const void *left, const void *right) {
  float a = *(const float *)left, b = *(const float *)right;
  return (a > b) - (a < b);
}

/// Uses up the logits.
static void printTop(float *logits, int64_t count, const char *labels) {
  for (int place = 0; place < kTop && place < count; ++place) {
    int64_t best = 0;
    for (int64_t index = 1; index < count; ++index)
      if (logits[index] > logits[best])
        best = index;
    printf("%4d %14.9g  ", (int)best, logits[best]);
    printLabel(labels, best);
    logits[best] = -INFINITY;
  }
}

static double getMilliseconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

static void printLatency(resnet50_model *model, const AmpValue *image,
                         int runs) {
  float *times = malloc(runs * sizeof(float));
  if (!times)
    fail("cannot time the model", "out of memory");
  for (int run = -kWarmUpRuns; run < runs; ++run) {
    AmpValue logits;
    AmpLibraryError error;
    double start = getMilliseconds();
    if (resnet50_run(model, image, &logits, &error))
      fail("cannot run the model", error.message);
    resnet50_release(&logits);
    if (run >= 0)
      times[run] = (float)(getMilliseconds() - start);
  }
  qsort(times, runs, sizeof(float), compareFloats);
  printf("latency: median %.3f ms\n", times[(runs - 1) / 2]);
  free(times);
}

int main(int argc, char **argv) {
  int runs = argc == 4 ? (int)strtol(argv[3], NULL, 10) : 1;
  if (argc < 3 || argc > 4 || runs < 1)
    fail("usage", "resnet50 image.bin labels.txt [RUNS]");
  static float pixels[3 * kSide * kSide];
  readImage(argv[1], pixels, sizeof(pixels) / sizeof(float));

  resnet50_model *model;
  AmpLibraryError error;
  if (resnet50_load(&model, &error))
    fail("cannot load the model", error.message);

  AmpValue image = {pixels, {1, 3, kSide, kSide}}, logits;
  if (resnet50_run(model, &image, &logits, &error))
    fail("cannot run the model", error.message);
  printTop(logits.data, logits.sizes[1], argv[2]);
  resnet50_release(&logits);

  if (argc == 4)
    printLatency(model, &image, runs);
  resnet50_unload(model);
  return EXIT_SUCCESS;
}
