// The part of the vendor's runtime with which a host `main` moves data and launches kernels.
// There is one device, and a launch has finished when it returns.
#pragma once

#include <stdlib.h>
#include <string.h>

#include "../ascendc/half.h"
#include "../ascendc/runtime.h"

using aclError = int;
using aclrtContext = void*;
using aclrtStream = void*;
using aclFloat16 = uint16_t;

constexpr aclError ACL_SUCCESS = 0, ACL_ERROR_NONE = 0, ACL_ERROR_INVALID_PARAM = 100000;

enum aclrtMemMallocPolicy {
    ACL_MEM_MALLOC_HUGE_FIRST,
    ACL_MEM_MALLOC_HUGE_ONLY,
    ACL_MEM_MALLOC_NORMAL_ONLY,
};

enum aclrtMemcpyKind {
    ACL_MEMCPY_HOST_TO_HOST,
    ACL_MEMCPY_HOST_TO_DEVICE,
    ACL_MEMCPY_DEVICE_TO_HOST,
    ACL_MEMCPY_DEVICE_TO_DEVICE,
};

inline aclError aclInit(const char*) { return ACL_SUCCESS; }
inline const char* aclGetRecentErrMsg() { return ""; }
inline aclError aclFinalize() { return ACL_SUCCESS; }
inline aclError aclrtSetDevice(int32_t) { return ACL_SUCCESS; }
inline aclError aclrtResetDevice(int32_t) { return ACL_SUCCESS; }
inline aclError aclrtSynchronizeDevice() { return ACL_SUCCESS; }
inline aclError aclrtSynchronizeStream(aclrtStream) { return ACL_SUCCESS; }
inline aclError aclrtDestroyStream(aclrtStream) { return ACL_SUCCESS; }
inline aclError aclrtDestroyContext(aclrtContext) { return ACL_SUCCESS; }

inline aclError aclrtCreateStream(aclrtStream* stream)
{
    *stream = stream;  // Any handle that is not null.
    return ACL_SUCCESS;
}

inline aclError aclrtCreateContext(aclrtContext* context, int32_t)
{
    return aclrtCreateStream(context);
}

inline aclError aclrtMalloc(void** pointer, size_t size, aclrtMemMallocPolicy)
{
    *pointer = veclane::allocate("aclrtMalloc", size);
    return ACL_SUCCESS;
}

inline aclError aclrtFree(void* pointer)
{
    veclane::release("aclrtFree", pointer);
    return ACL_SUCCESS;
}

inline aclError aclrtMallocHost(void** pointer, size_t size)
{
    *pointer = calloc(size, 1);
    return *pointer ? ACL_SUCCESS : ACL_ERROR_INVALID_PARAM;
}

inline aclError aclrtFreeHost(void* pointer)
{
    free(pointer);
    return ACL_SUCCESS;
}

inline aclError aclrtMemcpy(void* dst, size_t room, const void* src, size_t size, aclrtMemcpyKind)
{
    if (size > room) {
        return ACL_ERROR_INVALID_PARAM;
    }
    memmove(dst, src, size);
    return ACL_SUCCESS;
}

inline aclError aclrtMemset(void* dst, size_t room, int32_t value, size_t size)
{
    if (size > room) {
        return ACL_ERROR_INVALID_PARAM;
    }
    memset(dst, value, size);
    return ACL_SUCCESS;
}

inline float aclFloat16ToFloat(aclFloat16 bits) { return veclane::from_bits<half>(bits); }
inline aclFloat16 aclFloatToFloat16(float value) { return veclane::to_bits(half(value)); }
