// What a host `main` uses to define tiling data, and to size the temporary buffer of Select.
#pragma once

#include <stdint.h>
#include <string.h>

#include <vector>

#include "../ascendc/runtime.h"

#define BEGIN_TILING_DATA_DEF(Name)                                          \
    struct Name {                                                            \
        size_t GetDataSize() const { return sizeof(Name); }                  \
        void SaveToBuffer(void* buffer, size_t room) const                   \
        {                                                                    \
            memcpy(buffer, this, room < sizeof(Name) ? room : sizeof(Name)); \
        }
#define TILING_DATA_FIELD_DEF(Type, name)         \
    Type name{};                                  \
    void set_##name(Type value) { name = value; } \
    Type get_##name() const { return name; }
#define END_TILING_DATA_DEF }
#define REGISTER_TILING_DATA_CLASS(op, Name)

namespace AscendC {

struct TensorShape {
    TensorShape() = default;
    explicit TensorShape(const std::vector<int64_t>&) {}
};

// The lane needs no temporary buffer. One block keeps a queue of such buffers valid.
template <typename... Shapes>
uint32_t GetSelectMinTmpSize(const Shapes&...) { return veclane::BLOCK_BYTES; }

template <typename... Shapes>
uint32_t GetSelectMaxTmpSize(const Shapes&...) { return GetSelectMinTmpSize(); }

inline void GetSelectMaxMinTmpSize(const TensorShape&, const TensorShape&, uint32_t,
                                   const TensorShape&, uint32_t, bool, uint32_t& maxValue,
                                   uint32_t& minValue)
{
    maxValue = minValue = GetSelectMinTmpSize();
}

}  // namespace AscendC

namespace ge {
using Shape = AscendC::TensorShape;
}
