/* Keeps the agent's signal handlers and all that they reach; make/build.mk says why. */
ENTRY(sample_signal_handler)
EXTERN(machine_signal_entry)

/* The one is called only to abort a program whose stack is corrupt, and the other is only read. */
__stack_chk_fail = 0;
__stack_chk_guard = 0;

SECTIONS {
	__ehdr_start = .;
	.text : { *(.text*) }
	_etext = .;
	.rodata : { *(.rodata*) }
	. = ALIGN(CONSTANT(MAXPAGESIZE));
	.tbss : { *(.tbss*) }
	.data : { *(.data*) }
	.bss : { *(.bss* COMMON) }
	/DISCARD/ : { *(.init_array* .fini_array* .eh_frame .debug_*) }
}
