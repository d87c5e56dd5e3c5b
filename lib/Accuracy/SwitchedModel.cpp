#include "Accuracy/SwitchedModel.h"
