// The ops that stay inside UB.
#pragma once

#include "tensor.h"

namespace AscendC {

enum class CMPMODE : uint8_t { LT, GT, EQ, LE, GE, NE };
enum class SELMODE : uint8_t { VSEL_CMPMASK_SPR, VSEL_TENSOR_SCALAR_MODE, VSEL_TENSOR_TENSOR_MODE };
enum class MaskMode : uint8_t { NORMAL, COUNTER };
enum class RoundMode : uint8_t {
    CAST_NONE, CAST_RINT, CAST_FLOOR, CAST_CEIL, CAST_ROUND, CAST_TRUNC, CAST_ODD, CAST_HYBRID
};

// Of two LocalTensors, which stands for its first element alone.
struct BinaryConfig {
    int8_t scalarTensorIndex = 1;
};
inline constexpr BinaryConfig DEFAULT_BINARY_CONFIG = {1};
struct BinaryDefaultType {};

constexpr uint64_t MASK_PLACEHOLDER = 0, MASK_PLACEHOLDER_LIST[2] = {};
constexpr uint8_t DEFAULT_BLK_STRIDE = 1, DEFAULT_REPEAT_STRIDE = 8;

struct UnaryRepeatParams {
    constexpr UnaryRepeatParams() {}
    constexpr UnaryRepeatParams(uint16_t dstBlk, uint16_t srcBlk, uint8_t dstRep, uint8_t srcRep)
        : dstBlkStride(dstBlk), srcBlkStride(srcBlk), dstRepStride(dstRep), srcRepStride(srcRep) {}

    uint16_t dstBlkStride = DEFAULT_BLK_STRIDE, srcBlkStride = DEFAULT_BLK_STRIDE;
    uint8_t dstRepStride = DEFAULT_REPEAT_STRIDE, srcRepStride = DEFAULT_REPEAT_STRIDE;
};

struct SelectWithBytesMaskShapeInfo {
    uint32_t firstAxis = 0, srcLastAxis = 0, maskLastAxis = 0;
};

}  // namespace AscendC

// The vendor's examples leave out its namespace.
using AscendC::BinaryDefaultType;

namespace veclane {

constexpr const char* NO_COUNTER_MODE = "the lane does not support MaskMode::COUNTER";

// The `mask` of a repeat form: a number of elements, or an array of words.
struct Mask : Argument {
    template <typename T>
    Mask(const T& mask) : Argument("mask", "", 0)
    {
        if constexpr (std::is_array_v<T> || std::is_pointer_v<T>) {
            // A pointer does not say how many words it has, and only two can be other than 0.
            words[0] = std::is_array_v<T> ? std::extent_v<T> : 2;
            for (int word = 0; word < words[0] && word < 4; word++) {
                words[1 + word] = mask[word];
            }
        } else {
            kind = "integer";
            words[0] = mask;
        }
    }
};

template <typename T>
Argument local(const AscendC::LocalTensor<T>& tensor)
{
    return tensor;
}

template <typename Other>
Argument local(const Other&)
{
    static_assert(!sizeof(Other), "an operand of a vector op must be a LocalTensor");
}

// A source, which is a tensor or an immediate. The immediate becomes a T, if one is named.
template <typename T, typename Source>
Argument source(const Source& value)
{
    if constexpr (!std::is_convertible_v<Source, long double>) {
        return local(value);
    } else if constexpr (std::is_same_v<T, BinaryDefaultType>) {
        return scalar(value);
    } else {
        return scalar<T>(value);
    }
}

template <typename T>
struct Identity {
    using Type = T;
};

// A parameter of this type takes anything that converts to a T.
template <typename T>
using Converted = typename Identity<T>::Type;

}  // namespace veclane

namespace AscendC {

// A count or a repeatTime is wider here than the vendor's, so that one too large is an error.
#define VECLANE_COMPARES(Name)                                                                    \
    template <typename T0 = BinaryDefaultType, typename T1 = BinaryDefaultType,                   \
              bool isSetMask = true, const BinaryConfig& config = DEFAULT_BINARY_CONFIG,          \
              typename T2, typename T3, typename T4>                                              \
    void Name(const T2& dst, const T3& src0, const T4& src1, CMPMODE cmpMode, int64_t count)      \
    {                                                                                             \
        veclane::call("compares.with_count", #Name,                                               \
                      {veclane::local(dst), veclane::source<T0>(src0), veclane::source<T0>(src1), \
                       config.scalarTensorIndex, int64_t(cmpMode), count});                       \
    }                                                                                             \
    template <typename T0 = BinaryDefaultType, typename T1 = BinaryDefaultType,                   \
              bool isSetMask = true, const BinaryConfig& config = DEFAULT_BINARY_CONFIG,          \
              typename T2, typename T3, typename T4>                                              \
    void Name(const T2& dst, const T3& src0, const T4& src1, CMPMODE cmpMode, veclane::Mask mask, \
              int64_t repeatTime, const UnaryRepeatParams& params)                                \
    {                                                                                             \
        veclane::call("compares.with_repeats", #Name,                                             \
                      {veclane::local(dst), veclane::source<T0>(src0), veclane::source<T0>(src1), \
                       config.scalarTensorIndex, int64_t(cmpMode), isSetMask, mask, repeatTime,   \
                       params.srcBlkStride, params.srcRepStride});                                \
    }

VECLANE_COMPARES(Compares)
VECLANE_COMPARES(CompareScalar)

template <typename T, typename U>
void Compare(const LocalTensor<U>& dst, const LocalTensor<T>& src0, const LocalTensor<T>& src1,
             CMPMODE cmpMode, int64_t count)
{
    veclane::call("compares.of_tensors", "Compare", {dst, src0, src1, int64_t(cmpMode), count});
}

inline void SetMaskNorm() {}
inline void SetMaskCount() { veclane::refuse("SetMaskCount", veclane::NO_COUNTER_MODE); }

template <typename T, MaskMode mode = MaskMode::NORMAL>
void SetVectorMask(uint64_t maskHigh, uint64_t maskLow)
{
    if (mode != MaskMode::NORMAL) {
        veclane::refuse("SetVectorMask", veclane::NO_COUNTER_MODE);
    }
    veclane::call("compares.set_mask", "SetVectorMask",
                  {veclane::scalar(maskHigh), veclane::scalar(maskLow)});
}

template <typename T, MaskMode mode = MaskMode::NORMAL>
void SetVectorMask(int32_t len)
{
    if (mode != MaskMode::NORMAL) {
        veclane::refuse("SetVectorMask", veclane::NO_COUNTER_MODE);
    }
    veclane::call("compares.set_mask_count", "SetVectorMask", {len});
}

inline void ResetMask() { veclane::call("compares.reset_mask", "ResetMask", {}); }

// By a mask with an element for each of dst's. The lane never changes the mask.
#define VECLANE_SELECT(Name, Src0, Src1)                                                       \
    template <typename T, typename U, bool isReuseMask = true>                                 \
    void Name(const LocalTensor<T>& dst, Src0 src0, Src1 src1, const LocalTensor<U>& mask,     \
              const LocalTensor<uint8_t>& sharedTmpBuffer,                                     \
              const SelectWithBytesMaskShapeInfo& info)                                        \
    {                                                                                          \
        veclane::call("selects.by_mask", #Name,                                                \
                      {dst, veclane::source<T>(src0), veclane::source<T>(src1), mask,          \
                       sharedTmpBuffer, info.firstAxis, info.srcLastAxis, info.maskLastAxis}); \
    }

VECLANE_SELECT(Select, const LocalTensor<T>&, veclane::Converted<T>)
VECLANE_SELECT(Select, veclane::Converted<T>, const LocalTensor<T>&)
VECLANE_SELECT(SelectWithBytesMask, const LocalTensor<T>&, veclane::Converted<T>)
VECLANE_SELECT(SelectWithBytesMask, veclane::Converted<T>, const LocalTensor<T>&)

// By packed bits.
template <typename T0 = BinaryDefaultType, typename T1 = BinaryDefaultType,
          const BinaryConfig& config = DEFAULT_BINARY_CONFIG, typename T, typename U,
          typename Src0, typename Src1>
void Select(const LocalTensor<T>& dst, const LocalTensor<U>& selMask, const Src0& src0,
            const Src1& src1, SELMODE selMode, int64_t count)
{
    veclane::call("selects.by_bits", "Select",
                  {dst, selMask, veclane::source<T>(src0), veclane::source<T>(src1),
                   config.scalarTensorIndex, int64_t(selMode), count});
}

template <typename T0 = BinaryDefaultType, typename T, typename Src>
void Duplicate(const LocalTensor<T>& dst, const Src& value, int64_t count)
{
    veclane::call("arithmetic.duplicate", "Duplicate", {dst, veclane::source<T>(value), count});
}

// Add takes two tensors. Adds takes a tensor and a scalar, on either side.
#define VECLANE_ELEMENTWISE(Name, op)                                                            \
    template <typename T, bool isSetMask = true>                                                 \
    void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src0, const LocalTensor<T>& src1, \
              int64_t count)                                                                     \
    {                                                                                            \
        veclane::call("arithmetic.of_tensors", #Name, {op, dst, src0, src1, count});             \
    }                                                                                            \
    template <typename T0 = BinaryDefaultType, bool isSetMask = true,                            \
              const BinaryConfig& config = DEFAULT_BINARY_CONFIG, typename T, typename Src0,     \
              typename Src1>                                                                     \
    void Name##s(const LocalTensor<T>& dst, const Src0& src0, const Src1& src1, int64_t count)   \
    {                                                                                            \
        veclane::call("arithmetic.with_scalar", #Name "s",                                       \
                      {op, dst, veclane::source<T>(src0), veclane::source<T>(src1),              \
                       config.scalarTensorIndex, count});                                        \
    }

VECLANE_ELEMENTWISE(Add, "ADD")
VECLANE_ELEMENTWISE(Sub, "SUB")
VECLANE_ELEMENTWISE(Mul, "MUL")
VECLANE_ELEMENTWISE(Min, "MIN")
VECLANE_ELEMENTWISE(Max, "MAX")
VECLANE_ELEMENTWISE(And, "AND")
VECLANE_ELEMENTWISE(Or, "OR")

template <typename T, typename U>
void Cast(const LocalTensor<T>& dst, const LocalTensor<U>& src, RoundMode roundMode, int64_t count)
{
    veclane::call("arithmetic.cast", "Cast", {dst, src, int64_t(roundMode), count});
}

}  // namespace AscendC
