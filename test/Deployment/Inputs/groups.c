// The signature of the regression step, with its parameter grouped.

#include "check.h"
#include "model.h"

int main(void) {
  const AmpValueInfo *flat = &model_signature()->arguments[0], *copy = flat + 1;
  CHECK(flat->rank == 1 && flat->master == -1 && flat->memberCount == 1);
  CHECK(flat->members[0].argument == 0 && flat->members[0].offset == 0);
  CHECK(flat->members[0].count == 16 * 4);
  CHECK(copy->type == AMP_VALUE_F16 && copy->master == 0 && copy->state == 1);
  return 0;
}
