// Copies between GM and UB, and within UB.
#pragma once

#include "tensor.h"

namespace AscendC {

// DataCopy counts all but blockCount in 32-byte blocks. DataCopyPad counts blockLen, and the gap
// in GM, in bytes. A "stride" is the gap from the end of one row to the start of the next.
struct DataCopyParams {
    DataCopyParams() {}
    DataCopyParams(uint16_t count, uint16_t length, uint16_t src, uint16_t dst)
        : blockCount(count), blockLen(length), srcStride(src), dstStride(dst) {}

    uint16_t blockCount = 1, blockLen = 0;
    union { uint16_t srcStride = 0, srcGap; };
    union { uint16_t dstStride = 0, dstGap; };
};

struct DataCopyExtParams {
    DataCopyExtParams() {}
    DataCopyExtParams(uint16_t count, uint32_t length, int64_t src, int64_t dst, uint32_t = 0)
        : blockCount(count), blockLen(length), srcStride(src), dstStride(dst) {}

    uint16_t blockCount = 1;
    uint32_t blockLen = 0;
    int64_t srcStride = 0, dstStride = 0;
    uint32_t rsv = 0;
};

template <typename T>
struct DataCopyPadExtParams {
    DataCopyPadExtParams() {}
    DataCopyPadExtParams(bool pad, uint8_t left, uint8_t right, T value)
        : isPad(pad), leftPadding(left), rightPadding(right), paddingValue(value) {}

    bool isPad = false;
    uint8_t leftPadding = 0, rightPadding = 0;  // In elements.
    T paddingValue = 0;
};

// Its paddingValue is the bits of an element.
using DataCopyPadParams = DataCopyPadExtParams<uint64_t>;

enum class PaddingMode : uint8_t { Normal, Compact };

}  // namespace AscendC

namespace veclane {

template <typename Params>
Argument rows(const Params& params)
{
    return {"rows", "", params.blockCount, params.blockLen, params.srcStride, params.dstStride};
}

template <typename T>
Argument padding(const AscendC::DataCopyPadExtParams<T>& pad)
{
    const int64_t bits = to_bits(pad.paddingValue);
    return {"padding", "", pad.isPad, pad.leftPadding, pad.rightPadding, bits};
}

}  // namespace veclane

namespace AscendC {

#define VECLANE_DATA_COPY(Dst, Src)                                                    \
    template <typename T>                                                              \
    void DataCopy(const Dst<T>& dst, const Src<T>& src, int64_t count)                 \
    {                                                                                  \
        veclane::call("copies.elements", "DataCopy", {dst, src, count});               \
    }                                                                                  \
    template <typename T>                                                              \
    void DataCopy(const Dst<T>& dst, const Src<T>& src, const DataCopyParams& params)  \
    {                                                                                  \
        veclane::call("copies.blocks", "DataCopy", {dst, src, veclane::rows(params)}); \
    }

VECLANE_DATA_COPY(LocalTensor, GlobalTensor)
VECLANE_DATA_COPY(GlobalTensor, LocalTensor)
VECLANE_DATA_COPY(LocalTensor, LocalTensor)

template <typename T, PaddingMode mode = PaddingMode::Normal>
void DataCopyPad(const LocalTensor<T>& dst, const GlobalTensor<T>& src,
                 const DataCopyExtParams& params, const DataCopyPadExtParams<T>& pad)
{
    veclane::call("copies.load_padded", "DataCopyPad",
                  {dst, src, veclane::rows(params), veclane::padding(pad), int64_t(mode)});
}

template <typename T, PaddingMode mode = PaddingMode::Normal>
void DataCopyPad(const LocalTensor<T>& dst, const GlobalTensor<T>& src,
                 const DataCopyParams& params, const DataCopyPadParams& pad)
{
    veclane::call("copies.load_padded", "DataCopyPad",
                  {dst, src, veclane::rows(params), veclane::padding(pad), int64_t(mode)});
}

template <typename T, PaddingMode mode = PaddingMode::Normal>
void DataCopyPad(const GlobalTensor<T>& dst, const LocalTensor<T>& src,
                 const DataCopyExtParams& params)
{
    veclane::call("copies.store_padded", "DataCopyPad",
                  {dst, src, veclane::rows(params), int64_t(mode)});
}

template <typename T, PaddingMode mode = PaddingMode::Normal>
void DataCopyPad(const GlobalTensor<T>& dst, const LocalTensor<T>& src,
                 const DataCopyParams& params)
{
    veclane::call("copies.store_padded", "DataCopyPad",
                  {dst, src, veclane::rows(params), int64_t(mode)});
}

template <typename T, TPosition = TPosition::MAX>
void SetPadValue(T value)
{
    veclane::call("copies.set_pad_value", "SetPadValue", {veclane::scalar(value)});
}

// Until SetAtomicNone, a copy to GM combines its values with those that are there.
#define VECLANE_SET_ATOMIC(Name, reduce)                                           \
    template <typename T>                                                          \
    void Name()                                                                    \
    {                                                                              \
        veclane::call("copies.set_atomic", #Name, {reduce, veclane::scalar(T())}); \
    }

VECLANE_SET_ATOMIC(SetAtomicAdd, "ADD")
VECLANE_SET_ATOMIC(SetAtomicMin, "MIN")
VECLANE_SET_ATOMIC(SetAtomicMax, "MAX")

inline void SetAtomicNone()
{
    veclane::call("copies.set_atomic", "SetAtomicNone", {"NONE", veclane::scalar(0)});
}

inline void DisableDmaAtomic() { SetAtomicNone(); }

}  // namespace AscendC
