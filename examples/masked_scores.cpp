// Attention scores in Ascend C: scale them, drop the small ones, and hide those of later tokens.
//
//     veclane ascendc examples/masked_scores.cpp

#include "kernel_operator.h"

constexpr uint32_t TOKENS = 64, BLOCKS = 2, TILE_ROWS = 8, BUFFERS = 2;
constexpr uint32_t TILE = TILE_ROWS * TOKENS, PER_BLOCK = TOKENS * TOKENS / BLOCKS;
constexpr float SCALE = 0.125f, LEAST = 0.5f, HIDDEN = -1e9f;

class MaskedScores {
public:
    __aicore__ inline void Init(GM_ADDR scores, GM_ADDR later, GM_ADDR result)
    {
        const uint32_t first = AscendC::GetBlockIdx() * PER_BLOCK;
        scoresGm.SetGlobalBuffer((__gm__ float*)scores + first, PER_BLOCK);
        laterGm.SetGlobalBuffer((__gm__ bool*)later + first, PER_BLOCK);
        resultGm.SetGlobalBuffer((__gm__ float*)result + first, PER_BLOCK);
        pipe.InitBuffer(scoresQueue, BUFFERS, TILE * sizeof(float));
        pipe.InitBuffer(laterQueue, BUFFERS, TILE * sizeof(bool));
        pipe.InitBuffer(resultQueue, BUFFERS, TILE * sizeof(float));
        pipe.InitBuffer(scratch, TILE / 8);
    }

    // Commands start in order, so the next tile is asked for before this one is waited for.
    __aicore__ inline void Process()
    {
        CopyIn(0);
        for (uint32_t offset = 0; offset < PER_BLOCK; offset += TILE) {
            if (offset + TILE < PER_BLOCK) {
                CopyIn(offset + TILE);
            }
            Compute();
            CopyOut(offset);
        }
    }

private:
    __aicore__ inline void CopyIn(uint32_t offset)
    {
        auto scores = scoresQueue.AllocTensor<float>();
        auto later = laterQueue.AllocTensor<bool>();
        AscendC::DataCopy(scores, scoresGm[offset], TILE);
        AscendC::DataCopy(later, laterGm[offset], TILE);
        scoresQueue.EnQue(scores);
        laterQueue.EnQue(later);
    }

    __aicore__ inline void Compute()
    {
        using namespace AscendC;
        auto scores = scoresQueue.DeQue<float>();
        auto later = laterQueue.DeQue<bool>();
        auto result = resultQueue.AllocTensor<float>();
        auto bits = scratch.Get<uint8_t>();
        Muls(scores, scores, SCALE, TILE);
        Compares(bits, scores, LEAST, CMPMODE::GE, TILE);
        Select(scores, bits, scores, 0.0f, SELMODE::VSEL_TENSOR_SCALAR_MODE, TILE);
        Select(result, scores, HIDDEN, later, bits, {TILE_ROWS, TOKENS, TOKENS});
        resultQueue.EnQue(result);
        scoresQueue.FreeTensor(scores);
        laterQueue.FreeTensor(later);
    }

    __aicore__ inline void CopyOut(uint32_t offset)
    {
        auto result = resultQueue.DeQue<float>();
        AscendC::DataCopy(resultGm[offset], result, TILE);
        resultQueue.FreeTensor(result);
    }

    AscendC::TPipe pipe;
    AscendC::TQue<AscendC::TPosition::VECIN, BUFFERS> scoresQueue, laterQueue;
    AscendC::TQue<AscendC::TPosition::VECOUT, BUFFERS> resultQueue;
    AscendC::TBuf<AscendC::TPosition::VECCALC> scratch;
    AscendC::GlobalTensor<float> scoresGm, resultGm;
    AscendC::GlobalTensor<bool> laterGm;
};

extern "C" __global__ __aicore__ void masked_scores(GM_ADDR scores, GM_ADDR later, GM_ADDR result)
{
    MaskedScores kernel;
    kernel.Init(scores, later, result);
    kernel.Process();
}

#include "tikicpulib.h"

int main()
{
    constexpr uint32_t SIZE = TOKENS * TOKENS;
    auto* scores = (float*)AscendC::GmAlloc(SIZE * sizeof(float));
    auto* later = (bool*)AscendC::GmAlloc(SIZE * sizeof(bool));
    auto* result = (float*)AscendC::GmAlloc(SIZE * sizeof(float));
    for (uint32_t i = 0; i < SIZE; i++) {
        scores[i] = i * 37 % 101 * 0.1f;
        later[i] = i % TOKENS > i / TOKENS;
    }

    AscendC::SetKernelMode(KernelMode::AIV_MODE);
    ICPU_RUN_KF(masked_scores, BLOCKS, (GM_ADDR)scores, (GM_ADDR)later, (GM_ADDR)result);

    uint32_t wrong = 0;
    for (uint32_t i = 0; i < SIZE; i++) {
        const float scaled = scores[i] * SCALE;
        wrong += result[i] != (later[i] ? HIDDEN : scaled >= LEAST ? scaled : 0);
    }
    printf("%u of %u scores are wrong\n", wrong, SIZE);
    AscendC::GmFree(scores);
    AscendC::GmFree(later);
    AscendC::GmFree(result);
    return wrong != 0;
}
