# What the makefiles of the C and the C++ libraries share. sysroot.mk passes the other variables.

# Unwind tables let an exception or a backtrace pass through the C library.
LIBRARY_FLAGS := -O2 -ffunction-sections -fdata-sections -fasynchronous-unwind-tables \
	-ffile-prefix-map=$(dir $(LLVM))=
COMPILE := $(CACHE) $(CC)
AR := llvm-ar-19
# The recipe that makes an archive of a rule's prerequisites.
archive = rm -f $@ && $(AR) qcs $@ $^
