// Ascend C for veclane: what a host `main` includes.
#pragma once

#include "kernel_operator.h"

#define ICPU_RUN_KF(kernel, blockDim, ...) \
    ::veclane::launcher(#kernel, [&](auto... a_) { kernel(a_...); }, blockDim)(__VA_ARGS__)
#define ICPU_SET_TILING_KEY(key) (::veclane::tiling_key = (key))

enum class KernelMode { MIX_MODE, AIC_MODE, AIV_MODE, MIX_AIC_1_1 };

namespace AscendC {

using ::KernelMode;

inline void* GmAlloc(size_t size) { return veclane::allocate("GmAlloc", size); }
inline void GmFree(void* pointer) { veclane::release("GmFree", pointer); }

inline void SetKernelMode(KernelMode mode)
{
    if (mode != KernelMode::AIV_MODE) {
        veclane::refuse("SetKernelMode", "the lane is a vector core, so the mode must be AIV_MODE");
    }
}

}  // namespace AscendC
