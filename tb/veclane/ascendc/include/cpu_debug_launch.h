// Programs that launch with <<<...>>> include this when ASCENDC_CPU_DEBUG is defined.
#pragma once

#include "tikicpulib.h"
