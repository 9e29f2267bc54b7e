// The timed memory on the AXI4 port. bench/axi.py does the same, cycle for cycle.
//
// sample() takes the transfers of a rising edge, just before it. drive() sets the inputs for
// the next edge, just after it. Both say what the cycle was spent on. The bus monitor ends the
// run at an illegal burst.
#pragma once

#include <array>
#include <cstdint>
#include <cstring>
#include <deque>
#include <memory>
#include <sstream>
#include <stdexcept>
#include <unordered_map>

#include "Vveclane.h"

static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "ports are copied as bytes");

constexpr size_t PAGE_BYTES = 4096;
constexpr size_t BUS_BYTES = sizeof(Vveclane::m_axi_rdata);

using Page = std::array<uint8_t, PAGE_BYTES>;
using Pages = std::unordered_map<uint64_t, Page>;
using Word = std::array<uint8_t, BUS_BYTES>;

enum Channel : unsigned { AR = 1, R = 2, AW = 4, W = 8, B = 16 };
enum Spent : unsigned {
    MOVED = 1,  // A transfer took place.
    OWING = 2,  // The memory is keeping the lane waiting, by its latency or by a pause.
};

// The design did something that the harness cannot go on from.
struct Violation : std::runtime_error {
    using runtime_error::runtime_error;

    template <typename... Parts>
    static Violation of(const Parts&... parts) {
        std::ostringstream text;
        (text << ... << parts);
        return Violation(text.str());
    }
};

template <typename Port>
uint8_t* bytes_of(Port& port) {
    return reinterpret_cast<uint8_t*>(std::addressof(port));
}

// Which channels pause in each cycle: five draws of SplitMix64, as in bench/pauses.py.
class Pauses {
public:
    Pauses(uint64_t seed, uint64_t threshold) : state(seed), threshold(threshold) {}

    unsigned next() {
        unsigned paused = 0;
        for (unsigned channel = AR; threshold && channel <= B; channel <<= 1) {
            uint64_t draw = state += 0x9E3779B97F4A7C15;
            draw = (draw ^ draw >> 30) * 0xBF58476D1CE4E5B9;
            draw = (draw ^ draw >> 27) * 0x94D049BB133111EB;
            if ((draw ^ draw >> 31) >> 32 < threshold) paused |= channel;
        }
        return paused;
    }

private:
    uint64_t state, threshold;
};

// The bytes of GM that fail, and the response that they give.
struct BusError {
    uint64_t start = 0, stop = 0, response = 0;

    int answer(uint64_t address, size_t beats) const {
        return address < stop && start < address + beats * BUS_BYTES ? response : 0;
    }
};

struct Burst {
    uint64_t address;
    size_t beats;

    // Always a whole word of the page: an illegal burst is taken just before the monitor sees it.
    size_t offset(size_t beat) const { return (address / BUS_BYTES + beat) * BUS_BYTES % PAGE_BYTES; }
};

// A read takes its data when its address is accepted: the earliest that AXI allows.
class ReadPort {
public:
    ReadPort(Vveclane& lane, const Pages& gm, uint64_t latency)
        : lane(lane), gm(gm), latency(latency) {}

    uint64_t open = 0, beats = 0;
    BusError error;

    unsigned sample(uint64_t now) {
        unsigned spent = 0;
        if (lane.m_axi_arvalid) {
            spent = lane.m_axi_arready ? MOVED : OWING;
            if (lane.m_axi_arready) accept(now);
        }
        held = lane.m_axi_rvalid && !lane.m_axi_rready;
        if (lane.m_axi_rvalid && lane.m_axi_rready) {
            spent |= MOVED;
            ++beats;
            open -= queue.front().last;
            queue.pop_front();
        }
        return spent;
    }

    unsigned drive(uint64_t now, unsigned paused) {
        lane.m_axi_arready = !(paused & AR);
        if (held) return 0;
        lane.m_axi_rvalid = !queue.empty() && queue.front().due <= now + 1 && !(paused & R);
        if (lane.m_axi_rvalid) {
            std::memcpy(bytes_of(lane.m_axi_rdata), queue.front().data.data(), BUS_BYTES);
            lane.m_axi_rlast = queue.front().last;
            lane.m_axi_rresp = queue.front().response;
        }
        return queue.empty() ? 0 : OWING;
    }

private:
    struct Beat {
        uint64_t due;
        bool last;
        int response;
        Word data;
    };

    void accept(uint64_t now) {
        static const Page zeros{};
        const Burst burst{lane.m_axi_araddr, lane.m_axi_arlen + 1u};
        const auto found = gm.find(burst.address / PAGE_BYTES);
        const Page& page = found == gm.end() ? zeros : found->second;
        for (size_t n = 0; n < burst.beats; ++n) {
            const int response = error.answer(burst.address + n * BUS_BYTES, 1);
            Beat& beat = queue.emplace_back(Beat{now + latency, n + 1 == burst.beats, response, {}});
            std::memcpy(beat.data.data(), &page[burst.offset(n)], BUS_BYTES);
        }
        ++open;
    }

    Vveclane& lane;
    const Pages& gm;
    const uint64_t latency;
    std::deque<Beat> queue;
    bool held = false;
};

// A write lands when its response is taken: the latest that AXI allows.
class WritePort {
public:
    WritePort(Vveclane& lane, Pages& gm, uint64_t latency)
        : lane(lane), gm(gm), latency(latency) {}

    uint64_t beats = 0;
    BusError error;

    uint64_t open() const { return addresses.size() + complete.size(); }
    uint64_t beats_without_address() const { return loose.size(); }

    unsigned sample(uint64_t now) {
        unsigned spent = 0;
        if (lane.m_axi_awvalid) {
            spent = lane.m_axi_awready ? MOVED : OWING;
            if (lane.m_axi_awready) addresses.push_back({lane.m_axi_awaddr, lane.m_axi_awlen + 1u});
        }
        if (lane.m_axi_wvalid) {
            spent |= lane.m_axi_wready ? MOVED : OWING;
            if (lane.m_axi_wready) take_beat();
        }
        while (!addresses.empty() && !loose.empty()) join(now);
        held = lane.m_axi_bvalid && !lane.m_axi_bready;
        if (lane.m_axi_bvalid && lane.m_axi_bready) {
            spent |= MOVED;
            land();
        }
        return spent;
    }

    unsigned drive(uint64_t now, unsigned paused) {
        lane.m_axi_awready = !(paused & AW);
        lane.m_axi_wready = !(paused & W);
        if (held) return 0;
        lane.m_axi_bvalid = !complete.empty() && complete.front().due <= now + 1 && !(paused & B);
        if (complete.empty()) return 0;
        const Burst& burst = complete.front().burst;
        lane.m_axi_bresp = error.answer(burst.address, burst.beats);
        return OWING;
    }

private:
    struct Beat {
        Word data;
        std::array<uint8_t, BUS_BYTES / 8> strobes;
        bool last;
    };
    struct Write {
        uint64_t due;
        Burst burst;
    };

    void take_beat() {
        Beat& beat = loose.emplace_back();
        std::memcpy(beat.data.data(), bytes_of(lane.m_axi_wdata), beat.data.size());
        std::memcpy(beat.strobes.data(), bytes_of(lane.m_axi_wstrb), beat.strobes.size());
        beat.last = lane.m_axi_wlast;
        ++beats;
    }

    void join(uint64_t now) {
        const bool last = joined.emplace_back(loose.front()).last;
        loose.pop_front();
        if (!last) return;
        complete.push_back({now + latency, addresses.front()});
        addresses.pop_front();
    }

    void land() {
        const Burst burst = complete.front().burst;
        complete.pop_front();
        Page& page = gm[burst.address / PAGE_BYTES];
        for (size_t n = 0; n < burst.beats; ++n) {
            uint8_t* word = &page[burst.offset(n)];
            const Beat& beat = joined.front();
            for (size_t byte = 0; byte < BUS_BYTES; ++byte)
                if (beat.strobes[byte / 8] >> byte % 8 & 1) word[byte] = beat.data[byte];
            joined.pop_front();
        }
    }

    Vveclane& lane;
    Pages& gm;
    const uint64_t latency;
    std::deque<Burst> addresses;
    std::deque<Beat> loose;  // Beats may come before their address.
    std::deque<Beat> joined;
    std::deque<Write> complete;
    bool held = false;
};
