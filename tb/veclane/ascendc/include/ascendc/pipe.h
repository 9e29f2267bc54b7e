// Dividing UB into buffers, and the queues that hand them from stage to stage.
#pragma once

#include "frame.h"
#include "tensor.h"

namespace veclane {

// Equal buffers, each of which is free, held by the kernel, or queued.
class Queue {
public:
    explicit Queue(int32_t depth) : depth_(depth) {}

    void init(int64_t address, int buffers, int64_t size)
    {
        *this = Queue(depth_);
        address_ = address;
        buffers_ = buffers;
        size_ = size;
    }

    // The buffers take turns, which is what lets one tile load while another is computed.
    Span allocate()
    {
        if (!buffers_) {
            fail("AllocTensor", "the queue has no buffers: call InitBuffer first");
        }
        if (!has_free()) {
            fail("AllocTensor", "every buffer of the queue is in use: call FreeTensor first");
        }
        while (states_[next_] != FREE) {
            next_ = (next_ + 1) % buffers_;
        }
        const int buffer = next_;
        next_ = (next_ + 1) % buffers_;
        return hold(buffer);
    }

    void push(Span tensor)
    {
        const int buffer = find("EnQue", tensor);
        if (states_[buffer] == QUEUED) {
            fail("EnQue", "the tensor is in the queue already");
        }
        if (!has_room()) {
            fail("EnQue", "the queue holds as many tensors as its depth: call DeQue first");
        }
        states_[buffer] = QUEUED;
        order_[length_++] = buffer;
    }

    Span pop()
    {
        if (!length_) {
            fail("DeQue", "the queue is empty: call EnQue first");
        }
        const int buffer = order_[0];
        remove(buffer);
        return hold(buffer);
    }

    void free(Span tensor)
    {
        const int buffer = find("FreeTensor", tensor);
        remove(buffer);
        states_[buffer] = FREE;
    }

    bool has_free() const { return __builtin_memchr(states_, FREE, buffers_); }
    bool has_room() const { return !depth_ || length_ < depth_; }
    int length() const { return length_; }

private:
    enum State : uint8_t { FREE, HELD, QUEUED };

    Span hold(int buffer)
    {
        states_[buffer] = HELD;
        return Span::of(address_ + buffer * size_, size_);
    }

    int find(const char* name, Span tensor) const
    {
        const int64_t offset = tensor.address - address_;
        if (offset < 0 || offset >= buffers_ * size_) {
            fail(name, "the tensor is not from this queue");
        }
        if (states_[offset / size_] == FREE) {
            fail(name, "the tensor has been freed");
        }
        return offset / size_;
    }

    void remove(int buffer)
    {
        int kept = 0;
        for (int place = 0; place < length_; place++) {
            if (order_[place] != buffer) {
                order_[kept++] = order_[place];
            }
        }
        length_ = kept;
    }

    int32_t depth_;
    int64_t address_ = 0, size_ = 0;
    int buffers_ = 0, next_ = 0, length_ = 0;
    State states_[UINT8_MAX] = {};
    uint8_t order_[UINT8_MAX] = {};
};

}  // namespace veclane

namespace AscendC {

template <TPosition src, TPosition dst, int32_t depth, auto mask = 0>
class TQueBind {
public:
    template <typename T>
    LocalTensor<T> AllocTensor() { return LocalTensor<T>(queue_.allocate()); }

    template <typename T>
    void AllocTensor(LocalTensor<T>& tensor) { tensor = AllocTensor<T>(); }

    template <typename T>
    bool EnQue(const LocalTensor<T>& tensor)
    {
        queue_.push(tensor.span);
        return true;
    }

    template <TPosition, TPosition, typename T>
    bool EnQue(const LocalTensor<T>& tensor) { return EnQue(tensor); }

    template <typename T>
    LocalTensor<T> DeQue() { return LocalTensor<T>(queue_.pop()); }

    template <typename T>
    void DeQue(LocalTensor<T>& tensor) { tensor = DeQue<T>(); }

    template <TPosition, TPosition, typename T>
    LocalTensor<T> DeQue() { return DeQue<T>(); }

    template <typename T>
    void FreeTensor(const LocalTensor<T>& tensor) { queue_.free(tensor.span); }

    bool VacantInQue() const { return queue_.has_room(); }
    bool HasIdleBuffer() const { return queue_.has_free(); }
    bool HasTensorInQue() const { return queue_.length(); }
    int32_t GetTensorCountInQue() const { return queue_.length(); }
    void FreeAllEvent() {}

private:
    friend class TPipe;
    veclane::Queue queue_{depth};
};

template <TPosition position, int32_t depth, auto mask = 0>
class TQue : public TQueBind<position, position, depth, mask> {};

template <TPosition position = TPosition::VECCALC>
class TBuf {
public:
    template <typename T>
    LocalTensor<T> Get() const { return part<T>("Get", 0, span_.end - span_.address); }

    template <typename T>
    LocalTensor<T> Get(uint32_t size) const { return part<T>("Get", 0, size * sizeof(T)); }

    template <typename T>
    LocalTensor<T> GetWithOffset(uint32_t size, uint32_t byteOffset) const
    {
        return part<T>("GetWithOffset", byteOffset, size * sizeof(T));
    }

    template <typename T>
    LocalTensor<T> AllocTensor() const { return Get<T>(); }

    template <typename T>
    void FreeTensor(const LocalTensor<T>&) const {}

private:
    friend class TPipe;

    template <typename T>
    LocalTensor<T> part(const char* name, int64_t offset, int64_t size) const
    {
        const int64_t address = span_.address + offset;
        if (span_.address < 0) {
            veclane::fail(name, "the TBuf has no buffer: call InitBuffer first");
        }
        if (address + size > span_.end) {
            veclane::fail(name, "the tensor would be larger than its buffer");
        }
        return LocalTensor<T>({address, address + size, span_.end});
    }

    veclane::Span span_;
};

class TPipe {
public:
    TPipe() { Init(); }

    template <TPosition src, TPosition dst, int32_t depth, auto mask>
    bool InitBuffer(TQueBind<src, dst, depth, mask>& queue, int32_t buffers, uint32_t size)
    {
        if (buffers < 1 || buffers > UINT8_MAX || !size) {
            veclane::fail("InitBuffer", "a queue has 1 to 255 buffers, of at least 1 byte");
        }
        const TPosition position = dst == TPosition::GM ? src : dst;
        const int64_t each = veclane::whole_blocks(size);
        queue.queue_.init(take(position, buffers * each).address, buffers, each);
        return true;
    }

    template <TPosition position>
    bool InitBuffer(TBuf<position>& buffer, uint32_t size)
    {
        buffer.span_ = take(position, veclane::whole_blocks(size));
        return true;
    }

    void Init()
    {
        current = this;
        Reset();
    }

    void Reset() { used_ = 0; }
    void Destroy() { Reset(); }

    TEventID FetchEventID(HardEvent) { return 0; }
    template <HardEvent>
    TEventID FetchEventID() { return 0; }
    template <HardEvent>
    TEventID AllocEventID() { return 0; }
    template <HardEvent>
    void ReleaseEventID(TEventID) {}

    static inline TPipe* current = nullptr;

private:
    veclane::Span take(TPosition position, int64_t size)
    {
        used_ += size;
        return veclane::buffer("InitBuffer", position, used_ - size, size);
    }

    int64_t used_;
};

inline TPipe* GetTPipePtr() { return TPipe::current; }

enum class Hardware { UB };

template <Hardware = Hardware::UB>
class LocalMemAllocator {
public:
    template <TPosition position, typename T>
    LocalTensor<T> Alloc(uint32_t size)
    {
        const int64_t bytes = veclane::whole_blocks(size * sizeof(T));
        used_ += bytes;
        return LocalTensor<T>(veclane::buffer("Alloc", position, used_ - bytes, bytes));
    }

    template <TPosition position, typename T, uint32_t size>
    LocalTensor<T> Alloc() { return Alloc<position, T>(size); }

    template <typename T>
    LocalTensor<T> Alloc(uint32_t size) { return Alloc<TPosition::VECCALC, T>(size); }

    template <typename T, uint32_t size>
    LocalTensor<T> Alloc() { return Alloc<T>(size); }

    uint32_t GetCurAddr() const { return used_; }

private:
    int64_t used_ = 0;
};

}  // namespace AscendC

using AscendC::GetTPipePtr;
