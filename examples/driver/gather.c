/* A driver that gathers on the lane through AXI4-Lite alone. It needs the veclane.h of your build. */

#include "veclane.h"

/* On a chip, `read` and `write` are a volatile load and a volatile store at `device` + `offset`. */
struct bus {
    uint32_t (*read)(void *device, uint32_t offset);
    void (*write)(void *device, uint32_t offset, uint32_t value);
    void *device;
    uint32_t most_polls; /* How often to read STATUS before giving up. */
};

enum { ITEM_BYTES = 4, WRONG_DEVICE = -1, TOO_LONG = -2, TIMED_OUT = -3 };

/* A command on a tile of `count` elements, and a dense GM array of `length`. */
static struct veclane_command
one_axis(enum veclane_opcode opcode, uint32_t count, uint64_t address, uint32_t length)
{
    return (struct veclane_command){
        .head = {.opcode = opcode,
                 .dtype = VECLANE_DTYPE_UINT32,
                 .src1_kind = VECLANE_SOURCE_IMMEDIATE,
                 .rank = 1},
        .memory = {.pointer = address,
                   .allocation_start = address,
                   .allocation_end = address + (uint64_t)length * ITEM_BYTES},
        .axes = {{.size = count, .stride = 1, .end = count}},
    };
}

/* Wait for the commands, and leave the lane ready for more. */
static int finish(const struct bus *bus)
{
    uint32_t polls = 0, cause;

    while (bus->read(bus->device, VECLANE_REG_STATUS) & VECLANE_STATUS_BUSY)
        if (++polls >= bus->most_polls)
            return TIMED_OUT;
    cause = bus->read(bus->device, VECLANE_REG_FAULT_CAUSE);
    if (cause != VECLANE_FAULT_NONE)
        bus->write(bus->device, VECLANE_REG_CONTROL, VECLANE_CONTROL_CLEAR_FAULT);
    return (int)cause;
}

/* result[n] = table[index[n]] for each n below `count`, or `other` if the index is out of bounds.
 *
 * The arrays are given by their GM addresses. Elements have 32 bits, and indices are signed.
 * Returns 0, the cause of a fault, WRONG_DEVICE, TOO_LONG or TIMED_OUT. */
int gather(const struct bus *bus, uint64_t result, uint64_t table, uint32_t table_length,
           uint64_t index, uint32_t count, uint32_t other)
{
    /* The indices go to the lower half of UB, and the elements to the upper. */
    const uint32_t half = VECLANE_CONFIG_UB_BYTES / 2;
    struct veclane_command load = one_axis(VECLANE_OPCODE_LOAD, count, index, count);
    struct veclane_command pick = one_axis(VECLANE_OPCODE_GATHER, count, table, table_length);
    struct veclane_command store = one_axis(VECLANE_OPCODE_STORE, count, result, count);

    if (bus->read(bus->device, VECLANE_REG_ID) != VECLANE_ID)
        return WRONG_DEVICE;
    if (count > half / ITEM_BYTES)
        return TOO_LONG;

    load.head.dst = 0;
    pick.head.aux = 0;
    pick.head.aux_dtype = VECLANE_DTYPE_INT32;
    pick.head.dst = half;
    pick.head.src1 = other;
    pick.memory.boundary = table_length;
    store.head.src0 = half;

    /* The lane itself makes each command wait for the one before it. */
    veclane_push(&load, bus->write, bus->device);
    veclane_push(&pick, bus->write, bus->device);
    veclane_push(&store, bus->write, bus->device);
    return finish(bus);
}
