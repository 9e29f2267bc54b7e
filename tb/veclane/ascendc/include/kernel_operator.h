// Ascend C for veclane: what a kernel includes.
//
// These headers only describe each call. veclane.ascendc checks it, and makes the lane's commands.
// They leave out C++'s containers and streams, which take several times as long to compile.
#pragma once

#include <assert.h>
#include <float.h>
#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "ascendc/copy.h"
#include "ascendc/frame.h"
#include "ascendc/half.h"
#include "ascendc/pipe.h"
#include "ascendc/tensor.h"
#include "ascendc/unsupported.h"
#include "ascendc/vector.h"
