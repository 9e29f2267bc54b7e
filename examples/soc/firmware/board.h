/* What the firmware needs of the system: a console, a clock, the caches and the lane. */

#include "veclane_driver.h"

/* For an array in the DRAM, which starts full of random words. */
#define IN_DRAM(alignment) __attribute__((section(".dram"), aligned(alignment)))

extern struct veclane_device lane;

void print(const char *text);
void print_number(uint32_t number);
uint32_t cycles(void);

uint64_t gm_address(const void *pointer);
uint32_t lane_register(uint32_t offset);
/* Write back and drop all that the processor has cached of the DRAM. */
void flush_caches(void);
/* Start a job, and let the interrupt handler see it through. With `aborts`, abort it at once. */
enum veclane_outcome run_job(struct veclane_job *job, int aborts);
