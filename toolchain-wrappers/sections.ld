/* The layout of a sandboxed program: text, a gap for any target map, read-only data, data. It
   follows an architecture's sandbox.ld, which gives the sizes. */
ENTRY(_start)

SECTIONS {
    . = 0x200000;
    /* One section for all code: the linker would fill a gap between two with zeros, not traps. */
    .text : {
        KEEP(*(.init))
        KEEP(*(.fini))
        INPUT_SECTION_FLAGS(SHF_EXECINSTR) *(*)
    }
    PROVIDE(etext = .);

    /* The map is as long as the text's pages. */
    __lfi_map = ABSOLUTE(ALIGN(__lfi_page) - ADDR(.text)) * __lfi_has_map;
    .note.lfi ALIGN(__lfi_page) + __lfi_map (TYPE = SHT_NOTE) : ALIGN(4) {
        LONG(4) LONG(12) LONG(1) /* name size, description size, type */
        LONG(0x49464c)           /* "LFI" */
        LONG(1)                  /* ABI version */
        LONG(DEFINED(__lfi_stores_only) ? 2 : 1) /* mode */
        LONG(__lfi_map)
        KEEP(*(.note.lfi.library))
    }
    .note.gnu.build-id : { KEEP(*(.note.gnu.build-id)) }
    .note : { KEEP(*(.note .note.*)) }
    /* A stores-only program has these. The linker might otherwise put them where the map goes. */
    .dynsym : { *(.dynsym) }
    .dynstr : { *(.dynstr) }
    .hash : { *(.hash) }
    .gnu.hash : { *(.gnu.hash) }
    .rela.dyn : { *(.rela.dyn) }
    .rodata : { *(.rodata .rodata.*) }
    .gcc_except_table : { *(.gcc_except_table .gcc_except_table.*) }
    .eh_frame_hdr : { *(.eh_frame_hdr) }
    .eh_frame : { KEEP(*(.eh_frame)) }

    . = ALIGN(__lfi_page);
    .tdata : { *(.tdata .tdata.*) }
    .tbss : { *(.tbss .tbss.*) }
    .init_array : { KEEP(*(SORT_BY_INIT_PRIORITY(.init_array.*))) KEEP(*(.init_array)) }
    .fini_array : { KEEP(*(SORT_BY_INIT_PRIORITY(.fini_array.*))) KEEP(*(.fini_array)) }
    /* In a program with no other data, the linker would put these on the last read-only page. */
    .dynamic : { *(.dynamic) }
    .got : { *(.got) }
    .data : { *(.data .data.*) }
    PROVIDE(edata = .);
    .bss : { *(.bss .bss.* COMMON) }
    PROVIDE(end = .);
    PROVIDE(_end = .);

    /* Each stores-only object has a byte here. */
    .lfi.stores 0 : { *(.lfi.stores) }
}
ASSERT(DEFINED(__lfi_stores_only) || SIZEOF(.lfi.stores) == 0,
    "an object was compiled with -flfi-sandbox=stores, so all of them and the link must be")
