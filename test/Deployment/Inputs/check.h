#ifndef AMP_TEST_CHECK_H
#define AMP_TEST_CHECK_H

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CHECK(condition)                                                       \
  ((condition)                                                                 \
       ? (void)0                                                               \
       : (fprintf(stderr, "line %d: %s\n", __LINE__, #condition), exit(100)))

/// `call` must fail with `status`, and leave `text` in a variable `error`.
#define CHECK_FAILS(call, status, text)                                        \
  (CHECK((call) == (status)), fprintf(stderr, "%s\n", error.message),          \
   CHECK(strstr(error.message, text)))

#endif // AMP_TEST_CHECK_H
