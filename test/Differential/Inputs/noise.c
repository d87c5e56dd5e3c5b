// Rounding errors, drawn at random, for the ops of the reference to call.

#include <math.h>
#include <stdint.h>
#include <string.h>

// One unit in the last place of an f32, at most. Less would be rounded away.
static const double kFloatUnit = 0x1p-23;

static uint64_t trial, draws;
static double unit, smallest;

// Trial 0 adds nothing. The type under test rounds by up to `newUnit` of a
// value, or by `newSmallest` among its subnormals.
void beginTrial(uint64_t newTrial, double newUnit, double newSmallest) {
  trial = newTrial;
  draws = 0;
  unit = newUnit;
  smallest = newSmallest;
}

// Real rounding moves equal values alike, so their errors add up and do not
// cancel. Odd trials do the same. Even ones stand for a value that only some of
// its readers see rounded.
static float disturb(float value, double relative, double absolute) {
  if (trial == 0 || value == 0 || !isfinite(value))
    return value;
  uint32_t bits;
  memcpy(&bits, &value, sizeof bits);
  uint64_t hash = (trial % 2 ? bits : ++draws) + (trial << 32);
  for (int round = 0; round < 3; ++round)
    hash = (hash ^ hash >> 29) * 0x9E3779B97F4A7C15u;
  double draw = (double)(int64_t)hash * 0x1p-63;
  return (float)(value + draw * (relative * fabs(value) + absolute));
}

float rounded(float value) { return disturb(value, unit, smallest); }

// Sums are f32 whatever the type.
float accumulated(float value) { return disturb(value, kFloatUnit, 0); }

// Polynomials stand in for exp, log, tanh and erf, within the error that
// docs/runtime.md gives for activations.
float approximated(float value) {
  return disturb(value, fmax(unit, 5e-7), 1.7e-7);
}
