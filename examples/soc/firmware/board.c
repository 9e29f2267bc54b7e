#include "board.h"

#include "csr.h"
#include "mem.h"
#include "soc.h"

#define WORD(address) (*(volatile uint32_t *)(address))

enum { L1_LINE_BYTES = 32, MSTATUS_MIE = 1 << 3, MIE_EXTERNAL = 1 << 11 };

struct veclane_device lane;
static struct veclane_job *volatile running;

static void send(char byte)
{
    while (WORD(CSR_UART_TXFULL_ADDR))
        ;
    WORD(CSR_UART_RXTX_ADDR) = byte;
}

void print(const char *text)
{
    while (*text)
        send(*text++);
}

void print_number(uint32_t number)
{
    if (number >= 10)
        print_number(number / 10);
    send('0' + number % 10);
}

uint32_t cycles(void)
{
    __asm__ volatile("" ::: "memory");
    WORD(CSR_TIMER0_UPTIME_LATCH_ADDR) = 1;
    return WORD(CSR_TIMER0_UPTIME_CYCLES_ADDR + 4); /* The low word is the second. */
}

uint64_t gm_address(const void *pointer)
{
    return (uintptr_t)pointer - MAIN_RAM_BASE;
}

static uint32_t read_register(void *device, uint32_t offset)
{
    return WORD((char *)device + offset);
}

static void write_register(void *device, uint32_t offset, uint32_t value)
{
    __asm__ volatile("" ::: "memory");
    WORD((char *)device + offset) = value;
}

uint32_t lane_register(uint32_t offset)
{
    return read_register(lane.device, offset);
}

/* L1 writes through, and an instruction empties it. L2 is direct-mapped, so reading as much of
 * some unused memory evicts all of it. */
void flush_caches(void)
{
    const uintptr_t end = MAIN_RAM_BASE + MAIN_RAM_SIZE;

    __asm__ volatile(".word 0x500F" ::: "memory");
    for (uintptr_t address = end - CONFIG_L2_SIZE; address < end; address += L1_LINE_BYTES)
        (void)WORD(address);
}

enum veclane_outcome run_job(struct veclane_job *job, int aborts)
{
    enum veclane_outcome outcome;

    running = job;
    if ((outcome = veclane_start(job)) != VECLANE_JOB_OK)
        return outcome;
    if (aborts)
        veclane_abort(job);
    while (running)
        ; /* The processor is free for other work. */
    return veclane_poll(job);
}

__attribute__((interrupt, aligned(4))) static void on_interrupt(void)
{
    if (running && veclane_poll(running) != VECLANE_JOB_RUNNING)
        running = NULL;
}

void firmware(void);

__attribute__((used)) static void boot(void)
{
    lane.read = read_register;
    lane.write = write_register;
    lane.device = (void *)LANE_REGISTERS_BASE;
    veclane_enable_interrupt(&lane);

    WORD(CSR_LANE_EV_ENABLE_ADDR) = 1;
    __asm__ volatile("csrw mtvec, %0" ::"r"(on_interrupt));
    __asm__ volatile("csrw 0xBC0, %0" ::"r"(1 << LANE_INTERRUPT)); /* VexRiscv's mask. */
    __asm__ volatile("csrs mie, %0" ::"r"(MIE_EXTERNAL));
    __asm__ volatile("csrs mstatus, %0" ::"r"(MSTATUS_MIE));

    firmware();
    send(0);
    for (;;)
        ;
}

__attribute__((naked, section(".text.start"))) void _start(void)
{
    __asm__("la sp, stack_top; j boot");
}
