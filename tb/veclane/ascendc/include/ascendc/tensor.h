// Tensors: names for bytes of UB and of GM.
#pragma once

#include "runtime.h"

namespace veclane {

// An index, and whether it is a compile-time constant. rewrite.py puts these into `Compares`.
template <bool isConstant, typename Index>
struct Subscript {
    constexpr operator Index() const { return index; }
    Index index;
};

template <bool isConstant, typename Index>
constexpr Subscript<isConstant, Index> subscript(Index index)
{
    return {index};
}

// Bytes of UB.
struct Span {
    int64_t address = -1;  // It has no buffer yet.
    int64_t end = -1;
    int64_t buffer_end = -1;  // The furthest that SetSize can move `end`.
    bool variable_index = false;

    static Span of(int64_t address, int64_t size)
    {
        return {address, address + size, address + size};
    }
};

constexpr int64_t whole_blocks(int64_t bytes)
{
    return (bytes + BLOCK_BYTES - 1) / BLOCK_BYTES * BLOCK_BYTES;
}

}  // namespace veclane

namespace AscendC {

enum class TPosition : uint8_t {
    GM, A1, A2, B1, B2, C1, C2, CO1, CO2, VECIN, VECOUT, VECCALC, LCM = VECCALC, TSCM, MAX
};
using QuePosition = TPosition;

}  // namespace AscendC

namespace veclane {

// The buffer that `name` makes at `address`, unless the lane has no such place.
inline Span buffer(const char* name, AscendC::TPosition position, int64_t address, int64_t size)
{
    if (position < AscendC::TPosition::VECIN || position > AscendC::TPosition::VECCALC) {
        refuse(name, "the position must be VECIN, VECCALC or VECOUT");
    }
    call("core.reserve_ub", name, {address + size});
    return Span::of(address, size);
}

}  // namespace veclane

namespace AscendC {

template <typename T>
class LocalTensor {
public:
    using PrimType = T;

    LocalTensor() = default;
    explicit LocalTensor(veclane::Span span) : span(span) {}
    LocalTensor(TPosition position, uint32_t address, uint32_t size)
        : span(veclane::buffer("LocalTensor", position, address, size * BYTES)) {}

    LocalTensor operator[](int64_t offset) const
    {
        LocalTensor rest = *this;
        if (offset < 0 || offset > INT32_MAX) {
            veclane::call("scalars.check", "LocalTensor", {*this, offset});
        }
        rest.span.address += span.address < 0 ? 0 : offset * BYTES;
        return rest;
    }

    template <bool isConstant, typename Index>
    LocalTensor operator[](veclane::Subscript<isConstant, Index> offset) const
    {
        LocalTensor rest = (*this)[offset.index];
        rest.span.variable_index = !isConstant;
        return rest;
    }

    T GetValue(int64_t index) const
    {
        return veclane::from_bits<T>(veclane::call("scalars.load", "GetValue", {*this, index}));
    }

    template <typename S>
    void SetValue(int64_t index, S value) const
    {
        veclane::call("scalars.store", "SetValue", {*this, index, veclane::scalar<T>(value)});
    }

    T& operator()(int64_t index) const
    {
        veclane::call("scalars.check", "LocalTensor", {*this, index});
        return *GetPhyAddr(index);
    }

    T* GetPhyAddr(int64_t offset = 0) const
    {
        return reinterpret_cast<T*>(veclane::ub_window() + span.address) + offset;
    }

    template <typename U>
    LocalTensor<U> ReinterpretCast() const { return LocalTensor<U>(span); }

    uint32_t GetSize() const { return (span.end - span.address) / BYTES; }

    void SetSize(uint32_t size)
    {
        span.end = span.address + size * BYTES;
        if (span.end > span.buffer_end) {
            veclane::fail("SetSize", "the tensor would be larger than its buffer");
        }
    }

    operator veclane::Argument() const
    {
        return {"local", veclane::type_name<T>(), span.address, span.end, span.variable_index};
    }

    veclane::Span span;

private:
    static constexpr int64_t BYTES = sizeof(T);
};

enum class CacheMode { CACHE_MODE_DISABLE, CACHE_MODE_NORMAL };

template <typename T>
class GlobalTensor {
public:
    using PrimType = T;

    // Without a size, the tensor reaches to the end of its allocation.
    void SetGlobalBuffer(const volatile T* buffer, int64_t size = 0)
    {
        start_ = reinterpret_cast<int64_t>(buffer);
        offset_ = 0;
        size_ = size * BYTES;
    }

    GlobalTensor operator[](int64_t offset) const
    {
        GlobalTensor rest = *this;
        rest.offset_ += offset * BYTES;
        return rest;
    }

    T GetValue(int64_t index) const
    {
        return veclane::from_bits<T>(veclane::call("scalars.load", "GetValue", {*this, index}));
    }

    void SetValue(int64_t index, T value) const
    {
        veclane::call("scalars.store", "SetValue", {*this, index, veclane::scalar(value)});
    }

    T& operator()(int64_t index) const
    {
        veclane::call("scalars.check", "GlobalTensor", {*this, index});
        return *GetPhyAddr(index);
    }

    T* GetPhyAddr(int64_t offset = 0) const
    {
        return reinterpret_cast<T*>(start_ + offset_) + offset;
    }

    template <typename U>
    GlobalTensor<U> ReinterpretCast() const
    {
        GlobalTensor<U> same;
        same.start_ = start_;
        same.offset_ = offset_;
        same.size_ = size_;
        return same;
    }

    uint64_t GetSize() const { return size_ ? (size_ - offset_) / BYTES : 0; }
    void SetL2CacheHint(CacheMode) {}

    operator veclane::Argument() const
    {
        return {"global", veclane::type_name<T>(), start_, offset_, size_};
    }

private:
    template <typename>
    friend class GlobalTensor;

    static constexpr int64_t BYTES = sizeof(T);

    int64_t start_ = 0, offset_ = 0, size_ = 0;  // In bytes.
};

// A scalar store reaches GM without being flushed.
enum class CacheLine { SINGLE_CACHE_LINE, ENTIRE_DATA_CACHE };
enum class DcciDst { CACHELINE_ALL, CACHELINE_UB, CACHELINE_OUT, CACHELINE_ATOMIC };

template <typename T, CacheLine, DcciDst = DcciDst::CACHELINE_ALL>
void DataCacheCleanAndInvalid(const GlobalTensor<T>&) {}

}  // namespace AscendC
