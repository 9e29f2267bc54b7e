// What the cases share: arrays in GM, tensors in UB, and a check.
#pragma once

#include "tikicpulib.h"

using namespace AscendC;

#define CHECK(holds) ascendc_assert(holds)
#define EACH(i, count) for (int i = 0; i < int(count); i++)

template <typename T>
struct Array {
    // Small values, with many equal ones, and negative ones if T has any.
    explicit Array(int size, int seed = 1) : data((T*)GmAlloc(size * sizeof(T))), size(size)
    {
        EACH(i, size) data[i] = T(int((i + seed) * 2654435761u * seed >> 13) % 7 - 3);
    }
    Array(const Array&) = delete;
    ~Array() { GmFree(data); }

    T& operator[](int index) const { return data[index]; }
    bool bit(int index) const { return ((uint8_t*)data)[index / 8] >> index % 8 & 1; }

    GlobalTensor<T> global() const
    {
        GlobalTensor<T> tensor;
        tensor.SetGlobalBuffer(data, size);
        return tensor;
    }

    T* data;
    int size;
};

template <typename T>
LocalTensor<T> local(int size)
{
    TBuf<TPosition::VECCALC> buffer;
    GetTPipePtr()->InitBuffer(buffer, size * sizeof(T));
    return buffer.Get<T>();
}

template <typename T>
LocalTensor<T> load(const Array<T>& array)
{
    const LocalTensor<T> tensor = local<T>(array.size);
    DataCopy(tensor, array.global(), array.size);
    return tensor;
}

template <typename T>
void store(const Array<T>& array, const LocalTensor<T>& tensor)
{
    DataCopy(array.global(), tensor, array.size);
}

template <typename Body>
void launch(Body body, int blocks = 1)
{
    const auto kernel = [&] {
        TPipe pipe;
        body();
    };
    ICPU_RUN_KF(kernel, blocks);
}

// The errors: the one on `line` happens.
void make_error(int line);
