INCLUDE regions.ld

SECTIONS {
    .text : { KEEP(*(.text.start)) *(.text* .rodata* .srodata*) } > rom
    /* The simulated SRAM starts as zeros, and the firmware has no other initial data. */
    .bss (NOLOAD) : { *(.bss* .sbss*) } > sram
    .data : { *(.data* .sdata*) } > sram
    .dram (NOLOAD) : { *(.dram) } > main_ram
    /DISCARD/ : { *(.eh_frame) }
}

ASSERT(SIZEOF(.data) == 0, "nothing copies .data from the ROM")
stack_top = ORIGIN(sram) + LENGTH(sram);
