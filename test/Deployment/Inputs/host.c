// Runs any model, by its signature alone: host STEPS [SIZE...]
//
// The sizes are the dynamic ones. Argument N is read from the file inN, unless
// it has a first value, and result N is written to outN.

#include "check.h"
#include "model.h"

static size_t countBytes(const AmpValueInfo *info, const AmpValue *value) {
  size_t bytes = info->elementBytes;
  for (int axis = 0; axis < info->rank; ++axis)
    bytes *= value->sizes[axis];
  return bytes;
}

static FILE *openNumbered(const char *stem, int index, const char *mode) {
  char name[32];
  snprintf(name, sizeof(name), "%s%d", stem, index);
  FILE *file = fopen(name, mode);
  CHECK(file);
  return file;
}

static void fill(int index, const AmpValueInfo *info, AmpValue *value) {
  size_t bytes = countBytes(info, value);
  char *data = value->data = malloc(bytes);
  if (info->initial) {
    for (size_t offset = 0; offset < bytes; offset += info->elementBytes)
      memcpy(data + offset, info->initial, info->elementBytes);
    return;
  }
  FILE *file = openNumbered("in", index, "rb");
  CHECK(fread(data, 1, bytes, file) == bytes);
  fclose(file);
}

int main(int argc, char **argv) {
  model_model *model;
  AmpLibraryError error;
  AmpLibraryStatus status = model_load(&model, &error);

  const AmpSignature *signature = model_signature();
  AmpValue arguments[model_argument_count + 1] = {0};
  AmpValue results[model_result_count + 1] = {0};
  for (int index = 0, word = 2; !status && index < signature->argumentCount;
       ++index) {
    const AmpValueInfo *info = &signature->arguments[index];
    for (int axis = 0; axis < info->rank; ++axis) {
      CHECK(info->sizes[axis] >= 0 || word < argc);
      arguments[index].sizes[axis] =
          info->sizes[axis] < 0 ? atol(argv[word++]) : info->sizes[axis];
    }
    fill(index, info, &arguments[index]);
  }
  if (!status)
    status = model_prepare(model, arguments, &error);
  for (int step = atoi(argv[1]); !status && step > 0; --step) {
    model_release(results);
    status = model_run(model, arguments, results, &error);
  }
  model_unload(model);

  for (int index = 0; !status && index < signature->resultCount; ++index) {
    FILE *file = openNumbered("out", index, "wb");
    fwrite(results[index].data, 1,
           countBytes(&signature->results[index], &results[index]), file);
    fclose(file);
  }
  model_release(results);
  if (status)
    puts(error.message);
  return status;
}
