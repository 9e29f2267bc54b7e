// What surrounds a kernel's work: qualifiers, blocks, tiling data, synchronization and printing.
#pragma once

#include <stdio.h>

#include "runtime.h"

#define __aicore__
#define __host_aicore__
#define __global__
#define __vector__
#define __gm__
#define __ubuf__
#define GM_ADDR uint8_t*

#define ASCEND_IS_AIV constexpr(true)
#define ASCEND_IS_AIC constexpr(false)
#define KERNEL_TASK_TYPE_DEFAULT(type)
#define KERNEL_TASK_TYPE(key, type)

#define TILING_KEY_IS(key) (::veclane::tiling_key == (key))
#define REGISTER_TILING_DEFAULT(Type) using DefaultTiling_ = Type
#define GET_TILING_DATA_WITH_STRUCT(Type, name, pointer) Type name = *(const Type*)(pointer)
#ifndef GET_TILING_DATA
#define GET_TILING_DATA(name, pointer) GET_TILING_DATA_WITH_STRUCT(DefaultTiling_, name, pointer)
#endif

#define ascendc_assert(holds, ...) \
    ((holds) ? void() : ::veclane::fail("the assertion failed", #holds))
#define ASCENDC_ASSERT(holds, ...) ascendc_assert(holds)
#ifndef ASSERT
#define ASSERT(holds) ascendc_assert(holds)
#endif

#define likely(condition) (condition)
#define unlikely(condition) (condition)

inline const int64_t& block_idx = veclane::block_index;
inline const int64_t& block_num = veclane::block_count;

// The lane finds every hazard itself, so barriers and flags have nothing to do.
enum pipe_t { PIPE_S, PIPE_V, PIPE_M, PIPE_MTE1, PIPE_MTE2, PIPE_MTE3, PIPE_ALL, PIPE_FIX };
enum event_t {
    EVENT_ID0, EVENT_ID1, EVENT_ID2, EVENT_ID3, EVENT_ID4, EVENT_ID5, EVENT_ID6, EVENT_ID7
};

inline void pipe_barrier(pipe_t) {}
inline void set_flag(pipe_t, pipe_t, int32_t) {}
inline void wait_flag(pipe_t, pipe_t, int32_t) {}

namespace veclane {

// A parameter for any integer, to which a user's own function of the same name is preferred.
struct Integer {
    template <typename T, typename = std::enable_if_t<std::is_convertible_v<T, int64_t>>>
    constexpr Integer(T value) : value(value) {}
    int64_t value;
};

}  // namespace veclane

namespace AscendC {

using ::bfloat16_t;
using ::half;

constexpr int32_t ONE_BLK_SIZE = veclane::BLOCK_BYTES, ONE_REPEAT_BYTE_SIZE = 8 * ONE_BLK_SIZE;
constexpr int32_t MAX_REPEAT_TIMES = UINT8_MAX;
constexpr int32_t AIC = 1, AIV = 2;

constexpr int16_t GetDataBlockSizeInBytes() { return ONE_BLK_SIZE; }
constexpr uint32_t DivCeil(veclane::Integer a, veclane::Integer b)
{
    return b.value ? (a.value + b.value - 1) / b.value : 0;
}
constexpr uint32_t Ceil(veclane::Integer a, veclane::Integer b) { return DivCeil(a, b); }
constexpr int32_t CeilDivision(veclane::Integer a, veclane::Integer b) { return DivCeil(a, b); }
constexpr uint32_t AlignUp(veclane::Integer a, veclane::Integer b)
{
    return DivCeil(a, b) * b.value;
}

constexpr float ToFloat(bfloat16_t value) { return value; }
constexpr bfloat16_t ToBfloat16(float value) { return value; }

template <typename T, typename U>
using IsSameType = std::is_same<T, U>;

namespace Std {
using std::conditional, std::conditional_t, std::enable_if, std::enable_if_t;
using std::is_same, std::is_same_v;
}  // namespace Std

inline int64_t GetBlockIdx() { return block_idx; }
inline int64_t GetBlockNum() { return block_num; }
inline int64_t GetSubBlockIdx() { return 0; }
inline int64_t GetTaskRation() { return 1; }
inline void InitSocState() {}
inline void Trap() { veclane::fail("Trap", "the kernel stopped itself"); }

// veclane keeps no part of the workspace for itself.
inline void SetSysWorkspace(GM_ADDR) {}
inline GM_ADDR GetUserWorkspace(GM_ADDR workspace) { return workspace; }

using TEventID = int8_t;
enum class HardEvent : uint8_t {
    MTE2_V, MTE2_MTE3, MTE2_S,
    V_V, V_MTE2, V_MTE3, V_S,
    MTE3_V, MTE3_MTE2, MTE3_S,
    S_V, S_MTE2, S_MTE3,
};

template <pipe_t>
void PipeBarrier() {}
template <HardEvent>
void SetFlag(int32_t) {}
template <HardEvent>
void WaitFlag(int32_t) {}

template <bool isAIVOnly = true, typename... Workspaces>
void SyncAll(const Workspaces&...)
{
    if (block_num > 1) {
        veclane::refuse("SyncAll", "blocks run one after another, so none can wait for the others");
    }
}

// A 16-bit float is printed as a double.
template <typename First, typename... Rest>
void printf(const char* format, First first, Rest... rest)
{
    const auto promoted = [](auto value) {
        return std::conditional_t<std::is_class_v<decltype(value)>, double, decltype(value)>(value);
    };
    ::printf(format, promoted(first), promoted(rest)...);
}
using ::printf;

#define PRINTF printf

// Each element is a scalar load.
template <typename Tensor>
void DumpTensor(const Tensor& tensor, uint32_t desc, uint32_t dumpSize)
{
    ::printf("DumpTensor: desc=%u\n[", desc);
    for (uint32_t index = 0; index < dumpSize; index++) {
        const auto value = tensor.GetValue(index);
        const char* format = std::is_integral_v<decltype(value)> ? "%s%.0Lf" : "%s%Lg";
        ::printf(format, index ? ", " : "", static_cast<long double>(value));
    }
    ::puts("]");
}

}  // namespace AscendC

constexpr int32_t g_coreType = AscendC::AIV;

// The namespace's name in the vendor's first releases.
namespace tik2 = AscendC;
