// A library of format 1, spelled out without the runtime's headers. Libraries
// like it are deployed: if this fails, raise AMP_LIBRARY_FORMAT.

#include "check.h"

#include <stdint.h>

struct Array {
  void *data;
  int64_t *sizes;
};
struct Value {
  void *data;
  int64_t sizes[16];
};
struct Info {
  const char *text;
  const int64_t *sizes;
  const void *initial, *members;
  int32_t rank, type, elementBytes, isFrozen, isRead, state, count, master;
};
struct Signature {
  const char *name, *type, *cpu;
  const struct Info *arguments, *results;
  int32_t argumentCount, resultCount, statusResult;
};
struct Feature {
  const char *name;
  uint32_t leaf, subleaf, word, bit, savedState;
};
struct Import {
  const char *name;
  const void *address;
};
struct Image {
  uint32_t format, abi;
  const struct Signature *signature;
  void (*entry)(const struct Array *, struct Array *), (*prepare)(void);
  const int32_t *preparedRanks;
  const struct Feature *features;
  const struct Import *imports;
  const char *sourceWeights;
  int64_t sourceWeightBytes;
  int32_t preparedCount, featureCount, importCount;
};
static struct Error {
  char message[1024];
} error;

void *ampAllocate(int64_t);
int ampLibraryLoad(const struct Image *, void **, struct Error *);
int ampLibraryRun(const struct Image *, void *, const struct Value *,
                  struct Value *, struct Error *);
void ampLibraryRelease(const struct Image *, struct Value *);
void ampLibraryUnload(const struct Image *, void *);

static void addLast(const struct Array *arguments, struct Array *results) {
  float *sum = results->data = ampAllocate(sizeof(float));
  results->sizes[0] = 1;
  *sum = 0;
  for (int index = 0; index < 2; ++index)
    *sum += ((float *)arguments[index].data)[arguments[index].sizes[0] - 1];
}

int main(void) {
  const int64_t dynamic = -1;
  const struct Info info = {"?xf32", &dynamic, 0, 0, 1, 1, 4, 0, 1, -1, 0, -1};
  const struct Info infos[] = {info, info};
  const struct Signature signature = {"f", "f32", "k9", infos, infos, 2, 1, -1};
  // No system saves that state, and no CPU has that leaf.
  const struct Feature features[] = {{"sse2", 1, 0, 3, 26, 0},
                                     {"unsaved", 1, 0, 3, 26, 1U << 31},
                                     {"beyond", 0xFFFF, 0, 0, 0, 0}};
  const struct Import imports[] = {{"ampNow", &error}, {"ampLater", NULL}};
  struct Image image = {1,    1,        &signature, addLast, NULL,
                        NULL, features, imports,    NULL,    0,
                        0,    1,        1};
  void *model;
  CHECK(ampLibraryLoad(&image, &model, &error) == 0);
  float data[] = {1, 2, 4};
  struct Value arguments[] = {{data, {2}}, {data, {3}}}, sum;
  CHECK(ampLibraryRun(&image, model, arguments, &sum, &error) == 0);
  CHECK(sum.sizes[0] == 1 && *(float *)sum.data == 6);
  ampLibraryRelease(&image, &sum);
  ampLibraryUnload(&image, model);

  image.featureCount = 3;
  CHECK_FAILS(ampLibraryLoad(&image, &model, &error), 3,
              "compiled for k9, and this CPU lacks unsaved, beyond:");
  CHECK(!model);
  image.importCount = 2;
  CHECK_FAILS(ampLibraryLoad(&image, &model, &error), 4, "calls ampLater");
  image.abi = 99;
  CHECK_FAILS(ampLibraryLoad(&image, &model, &error), 4, "needs version 99");
  // Nothing else of an unknown format may be read.
  memset(&image, 0x7F, sizeof(image));
  image.format = 99;
  CHECK_FAILS(ampLibraryLoad(&image, &model, &error), 4, "in format 99");
  CHECK_FAILS(ampLibraryRun(&image, model, arguments, &sum, &error), 1,
              "not loaded");
  ampLibraryRelease(&image, &sum);
  return 0;
}
