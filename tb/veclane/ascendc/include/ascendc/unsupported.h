// Ops that the lane lacks, and forms that it lacks of ops that it has. They compile, and are
// refused if they run. Any other name of the vendor's is refused by the compiler's error.
#pragma once

#include "vector.h"

namespace AscendC {

struct BinaryRepeatParams {
    constexpr BinaryRepeatParams() {}
    constexpr BinaryRepeatParams(uint8_t dstBlk, uint8_t src0Blk, uint8_t src1Blk, uint8_t dstRep,
                                 uint8_t src0Rep, uint8_t src1Rep)
        : dstBlkStride(dstBlk), src0BlkStride(src0Blk), src1BlkStride(src1Blk),
          dstRepStride(dstRep), src0RepStride(src0Rep), src1RepStride(src1Rep) {}

    uint8_t dstBlkStride = DEFAULT_BLK_STRIDE;
    uint8_t src0BlkStride = DEFAULT_BLK_STRIDE, src1BlkStride = DEFAULT_BLK_STRIDE;
    uint8_t dstRepStride = DEFAULT_REPEAT_STRIDE;
    uint8_t src0RepStride = DEFAULT_REPEAT_STRIDE, src1RepStride = DEFAULT_REPEAT_STRIDE;
};

}  // namespace AscendC

namespace veclane {

// A parameter for any argument, to which every other overload is preferred.
struct Any {
    template <typename... T>
    Any(const T&...) {}
};

inline void refuse_repeats(const char* name)
{
    refuse(name, "veclane supports only the form with a count, not those with a mask");
}

}  // namespace veclane

namespace AscendC {

// Declares Name for both ways in which its template arguments may be given.
#define VECLANE_NO_REPEATS(Name, ...)          \
    template <typename = void, bool = true>    \
    void Name(__VA_ARGS__)                     \
    {                                          \
        veclane::refuse_repeats(#Name);        \
    }                                          \
    template <typename, typename, bool = true> \
    void Name(__VA_ARGS__)                     \
    {                                          \
        veclane::refuse_repeats(#Name);        \
    }

#define VECLANE_ANY_3 veclane::Any, veclane::Any, veclane::Any
#define VECLANE_NO_ELEMENTWISE_REPEATS(Name)                                                  \
    VECLANE_NO_REPEATS(Name, VECLANE_ANY_3, veclane::Any, int64_t, const BinaryRepeatParams&) \
    VECLANE_NO_REPEATS(Name##s, VECLANE_ANY_3, veclane::Any, int64_t, const UnaryRepeatParams&)

VECLANE_NO_ELEMENTWISE_REPEATS(Add)
VECLANE_NO_ELEMENTWISE_REPEATS(Sub)
VECLANE_NO_ELEMENTWISE_REPEATS(Mul)
VECLANE_NO_ELEMENTWISE_REPEATS(Min)
VECLANE_NO_ELEMENTWISE_REPEATS(Max)
VECLANE_NO_ELEMENTWISE_REPEATS(And)
VECLANE_NO_ELEMENTWISE_REPEATS(Or)
VECLANE_NO_REPEATS(Cast, VECLANE_ANY_3, veclane::Any, int64_t, const UnaryRepeatParams&)
VECLANE_NO_REPEATS(Duplicate, VECLANE_ANY_3, int64_t, int64_t, int64_t)
VECLANE_NO_REPEATS(Compare, VECLANE_ANY_3, VECLANE_ANY_3, const BinaryRepeatParams&)
VECLANE_NO_REPEATS(Compare, VECLANE_ANY_3, veclane::Any, const BinaryRepeatParams&)
VECLANE_NO_REPEATS(Select, VECLANE_ANY_3, VECLANE_ANY_3, int64_t, const BinaryRepeatParams&)

#define VECLANE_MISSING_OPS(X)                                                                   \
    X(Abs) X(AddRelu) X(ArithProgression) X(Axpy) X(BlockReduceMax) X(BlockReduceMin)            \
    X(BlockReduceSum) X(Brcb) X(Copy) X(Cos) X(CreateVecIndex) X(Div) X(Divs) X(Erf) X(Exp)      \
    X(FusedMulAdd) X(Gather) X(GatherMask) X(Gelu) X(GetCmpMask) X(LeakyRelu) X(Ln) X(MulAddDst) \
    X(Not) X(Reciprocal) X(ReduceMax) X(ReduceMin) X(ReduceSum) X(Relu) X(Rsqrt) X(Scatter)      \
    X(SetCmpMask) X(SetDeqScale) X(ShiftLeft) X(ShiftRight) X(Sigmoid) X(Sin) X(Sort32) X(Sqrt)  \
    X(Tanh) X(Transpose) X(WholeReduceMax) X(WholeReduceMin) X(WholeReduceSum) X(Xor)

#define VECLANE_OPTIONAL_3 veclane::Any = {}, veclane::Any = {}, veclane::Any = {}
#define VECLANE_MISSING(Name)                                                           \
    template <typename = void, auto...>                                                 \
    void Name(veclane::Any, VECLANE_OPTIONAL_3, VECLANE_OPTIONAL_3, VECLANE_OPTIONAL_3) \
    {                                                                                   \
        veclane::refuse(#Name, "veclane does not support this op");                     \
    }

VECLANE_MISSING_OPS(VECLANE_MISSING)

}  // namespace AscendC
